"""Simulated answers of two systems. The judge misses most of the new system's failures."""

import random

OPTIONS = {"human": "person", "flag": "fail", "sampled": "random"}
SPEC = {
    "criteria": {"label": {"labels": ["pass", "fail"], "flag": ["fail"]}},
    "items": {"author": "system", "cluster": "prompt"},
    "humans": {"sampled": "random"},
}


def answers(new_fails=0.3, prompts=1500, labelled=300):
    draw, rows = random.Random(1), []
    for prompt in range(prompts):
        for system, fails, missed in (("old", 0.3, 0.05), ("new", new_fails, 0.6)):
            truth = "fail" if draw.random() < fails else "pass"
            rows.append(
                {
                    "item_id": f"{system}-{prompt}",
                    "system": system,
                    "prompt": prompt,
                    "judge": "pass" if draw.random() < missed else truth,
                    "person": truth if prompt < labelled else None,
                }
            )
    return rows


def of_system(rows, system):
    own = (row for row in rows if row["system"] == system)
    return [{"item_id": row["prompt"], "judge": row["judge"], "person": row["person"]} for row in own]


def unlabelled(rows, where):
    return [row | {"person": None} if where(row) else row for row in rows]
