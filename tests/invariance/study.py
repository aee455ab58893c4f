"""A small simulated study that has something for every section of the report."""

import json
import random
from functools import cache

CRITERIA = {
    "verdict": {"labels": ["pass", "fail", "unsure"], "flag": ["fail"]},
    "quality": {"labels": [1, 2, 3, 4, 5], "tolerance": 1},
    "winner": {"labels": ["A", "B", "tie"]},
    # Only one judge has a threshold, so the others give scores alone.
    "support": {"labels": [1, 2, 3], "range": [0, 4], "threshold": {"fair": [1.5, 2.5]}},
}
PEOPLE = ("first", "second", "third")
JUDGES = {"keen": 0.9, "fair": 0.75, "loose": 0.6}
DESIGNS = {
    "weighted strata": {"stratum": "topic", "sample_weight": "weight"},
    "clusters": {"cluster": "session"},
}
_WEIGHTS = {
    "refunds": 1,
    "delivery": 4,
}


def spec(design):
    return {"criteria": CRITERIA, "items": DESIGNS[design], "humans": {"sampled": "random"}} | (
        {"panels": {"jury": {"judges": ["keen", "loose"]}}} if design == "clusters" else {}
    )


@cache
def items(count=120):
    draw = random.Random(1)
    return [
        {
            "item_id": f"i{number}",
            "topic": topic,
            "weight": _WEIGHTS[topic],
            "session": f"s{draw.randrange(40)}",
            "text": f"item {number} " + "word " * draw.randrange(60, 300),
        }
        for number, topic in enumerate(draw.choices([*_WEIGHTS], k=count))
    ]


def truth(item, criterion):
    return random.Random(item["item_id"] + criterion).choice(CRITERIA[criterion]["labels"])


def labels(rater, accuracy=0.8, trials=1):
    """One rater's rows. People skip some items, and some of a judge's calls fail."""
    draw, is_person = random.Random(rater), rater in PEOPLE
    for item in items():
        for criterion, scale in CRITERIA.items():
            orders = ["original", "swapped"][: 2 if criterion == "winner" and trials > 1 else 1]
            for trial, order in ((t, o) for t in range(1, trials + 1) for o in orders):
                label = truth(item, criterion) if draw.random() < accuracy else draw.choice(scale["labels"])
                if "range" in scale and not is_person:
                    label = round(label + draw.uniform(-0.8, 0.8), 3)
                lost = draw.random() < (0.3 if is_person else 0.03)
                if not (lost and is_person):
                    yield {
                        "item_id": item["item_id"],
                        "rater": rater,
                        "rater_kind": "human" if is_person else "llm",
                        "criterion": criterion,
                        "trial": trial,
                        "order": order,
                        "label": None if lost else str(label),
                        "confidence": None if is_person else str(draw.randrange(5, 11) / 10),
                    }


@cache
def long_rows(trials=2):
    people = [row for person in PEOPLE for row in labels(person, 0.9)]
    return people + [row for judge, accuracy in JUDGES.items() for row in labels(judge, accuracy, trials)]


def written(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path
