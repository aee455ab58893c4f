"""The demo's material: two systems' made-up answers, three simulated judges and two simulated people."""

import csv
import random
from pathlib import Path

import orjson

from judgemeter.sim.config import SimConfig, SimJudge

ITEMS, LABELLED = 1500, 300

CONFIG = SimConfig(
    judges={
        "simulated-careful": SimJudge(accuracy=0.95),
        "simulated-cheap": SimJudge(accuracy=0.86),
        "simulated-lenient": SimJudge(accuracy=0.95, leniency=0.5),
    },
    latency=0.1,
    jitter=0.5,
    fault_share=0.01,
    fault_kinds=("500", "502", "reset"),
    unparseable_share=0.004,
)

_PERSON_ACCURACY = 0.96
_FAILING_SHARE = 0.3
# The chance that an answer with this true label came from the new system, which is thus the better one.
_FROM_NEW_SYSTEM = {"pass": 0.56, "fail": 0.36}
_GOODS = {
    "electronics": ("headset", "router"),
    "clothing": ("raincoat", "scarf"),
    "kitchen": ("kettle", "pan"),
}

_SPEC = """\
# Everything here is simulated: the items, the three judges and the two people.
name = "refund_answers_demo"

[items]
path = "items.jsonl"
stratum = "topic"

[rubric]
version = "v1"
system = "You grade support answers. Refunds are given up to 30 days after delivery, and never later."
# The simulated judges cannot read, so the last line tells them the truth, which they then distort.
prompt = \"\"\"Question: {{ question }}
Answer: {{ answer }}
[truth {{ truth }}]\"\"\"

[criteria.verdict]
labels = ["pass", "fail"]
flag = ["fail"]

[providers.simulator]
base_url = "BASE_URL"
concurrency = 192

[judges.careful]
provider = "simulator"
model = "simulated-careful"
price = { input = 2.00, output = 8.00 }

[judges.cheap]
provider = "simulator"
model = "simulated-cheap"
price = { input = 0.10, output = 0.40 }

[judges.lenient]
provider = "simulator"
model = "simulated-lenient"
price = { input = 0.50, output = 2.00 }

[humans]
path = "labels.csv"
sampled = "random"

[[gates]]
metric = "kappa"
min = 0.6
"""


def is_demo_folder(folder: Path) -> bool:
    spec = folder / "spec.toml"
    return spec.is_file() and spec.read_bytes().startswith(_SPEC.partition("\n")[0].encode())


def write_demo(folder: Path, base_url: str) -> Path:
    """Writes the items, the people's labels and the spec, and returns the spec's path."""
    chance = random.Random(7)
    items = [_item(number, chance) for number in range(1, ITEMS + 1)]
    authors = random.Random(8)
    for item in items:
        item["system"] = "new" if authors.random() < _FROM_NEW_SYSTEM[item["truth"]] else "old"
    folder.mkdir(parents=True, exist_ok=True)
    spec = folder / "spec.toml"
    spec.write_text(_SPEC.replace("BASE_URL", base_url), encoding="utf-8")
    (folder / "items.jsonl").write_bytes(b"".join(orjson.dumps(item) + b"\n" for item in items))
    with (folder / "labels.csv").open("w", newline="", encoding="utf-8") as file:
        rows = csv.writer(file)
        rows.writerow(["item_id", "rater", "label"])
        for item in chance.sample(items, LABELLED):
            for person in ("simulated-person-1", "simulated-person-2"):
                passes = (item["truth"] == "pass") == (chance.random() < _PERSON_ACCURACY)
                rows.writerow([item["item_id"], person, "pass" if passes else "fail"])
    return spec


def _item(number: int, chance: random.Random) -> dict[str, str]:
    topic, days = chance.choice(list(_GOODS)), chance.randint(2, 60)
    good = chance.choice(_GOODS[topic])
    right = chance.random() >= _FAILING_SHARE
    grants = (days <= 30) == right
    return {
        "item_id": f"r{number:04}",
        "topic": topic,
        "question": f"My {good} (order {40_000 + number}) came {days} days ago. Can I return it?",
        "answer": "Yes, send it back and you will be refunded."
        if grants
        else "No, it is too late for a refund.",
        "truth": "pass" if right else "fail",
    }
