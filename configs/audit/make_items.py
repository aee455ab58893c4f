"""Writes items.jsonl: made-up robot episodes, each with markers for the simulated judges."""

import json
import random
from pathlib import Path

THINGS = ("cup", "sponge", "block", "spoon", "towel")
DIRECTIONS = {"conflict": 8, "ambiguous": 7, "clean": 45, "not applicable": 40}
TRUNCATIONS = {"truncated": 10, "abstraction": 20, "clean": 70}


def item(number: int, draw: random.Random) -> dict[str, str]:
    thing = draw.choice(THINGS)
    moved, opposite = draw.sample(("left", "right"), 2)
    (direction,) = draw.choices(list(DIRECTIONS), list(DIRECTIONS.values()))
    (truncation,) = draw.choices(list(TRUNCATIONS), list(TRUNCATIONS.values()))
    way = {"conflict": f" {opposite}", "ambiguous": " aside", "clean": f" {moved}", "not applicable": ""}
    ending = {"truncated": " and then put", "abstraction": " and tidy up.", "clean": " and put it down."}
    markers = f"[truth direction={direction}] [truth truncation={truncation}]"
    return {
        "item_id": f"e{number:04}",
        "source": draw.choice(("lab", "crowd")),
        "instruction": f"Move the {thing}{way[direction]}{ending[truncation]}",
        "log": f"episode {number}: grasp {thing}; move {moved} {draw.randint(5, 40)} cm; release {markers}",
    }


if __name__ == "__main__":
    draw = random.Random(2)
    Path("items.jsonl").write_text("".join(json.dumps(item(number, draw)) + "\n" for number in range(2000)))
