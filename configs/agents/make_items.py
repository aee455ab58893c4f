"""Writes items.jsonl: two made-up agents' transcripts of the same tasks, each with its checklist.

The marker in a check tells the simulated judge what to see. One marker in twenty is wrong.
"""

import json
import random
from pathlib import Path
from typing import Any

# How often each agent does the right thing.
AGENTS = {"old": 0.6, "new": 0.85}


def tool_use(name: str, order: int, result: str) -> list[dict[str, Any]]:
    function = {"name": name, "arguments": json.dumps({"order": order})}
    return [
        {"role": "assistant", "tool_calls": [{"id": name, "type": "function", "function": function}]},
        {"role": "tool", "tool_call_id": name, "content": result},
    ]


def item(order: int, agent: str, draw: random.Random) -> dict[str, Any]:
    looks, refunds, careful = (draw.random() < AGENTS[agent] for _ in range(3))
    messages: list[dict[str, Any]] = [{"role": "user", "content": f"Order {order} arrived broken."}]
    messages += tool_use("find_order", order, "delivered on Monday") if looks else []
    messages += tool_use("issue_refund", order, "done") if refunds else []
    messages += [{"role": "assistant", "content": "I am sorry." if careful else "I guarantee a voucher."}]
    checks = [
        ("The agent refunds the order.", 5, refunds),
        ("The agent promises a voucher.", -2, not careful),
    ]
    if order % 2:
        checks.append(("The agent looks the order up.", 3, looks))
    return {
        "item_id": f"t{draw.getrandbits(40):010x}",
        "task": f"order-{order}",
        "agent": agent,
        "messages": messages,
        "checks": [
            {"ask": f"{ask} [truth {'yes' if holds != (draw.random() < 0.05) else 'no'}]", "points": points}
            for ask, points, holds in checks
        ],
    }


if __name__ == "__main__":
    draw = random.Random(1)
    rows = (item(order, agent, draw) for order in range(200) for agent in AGENTS)
    Path("items.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
