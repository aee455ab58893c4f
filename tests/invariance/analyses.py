"""The analyses that the invariance tests run. To add one, add a line to ANALYSES."""

import json

import judgemeter
from tests.invariance.study import JUDGES

GATES = [
    *({"metric": name, "min": 0.5} for name in ("kappa", "recall", "precision", "ceiling", "scored_share")),
    *({"metric": name, "max": 0.5} for name in ("flag_rate", "corrected_rate", "ceiling_gap", "shift")),
    *({"metric": name, "min": -0.5} for name in ("mean", "alpha", "within", "kappa_change")),
]
EVERY_SECTION = {"dawid_skene": True, "alt_test": True, "full": True, "examples": 1000}
DRAWS = {"resamples": 200}


def _gate(source, spec, **options):
    spec = spec | {"gates": GATES}
    return judgemeter.gate(spec, source, baseline=source, baseline_rater="keen", **options).to_dict()


def _exported_items(source, **options):
    file = source.with_name("chosen.jsonl")
    judgemeter.export(source, file, **options)
    return {"items": [{"item_id": json.loads(line)["item_id"]} for line in file.read_text().splitlines()]}


# Each takes a run or a label file, with the source options `spec`, `items` and `column`, and returns JSON.
ANALYSES = {
    "report": lambda s, **o: judgemeter.report(s, **EVERY_SECTION, **DRAWS, **o).to_dict(),
    "averaged report": lambda s, **o: judgemeter.report(
        s, average="both", brief=True, **DRAWS, **o
    ).to_dict(),
    "compare": lambda s, **o: judgemeter.compare(s, s, old_rater="keen", **DRAWS, **o).to_dict(),
    # The choice depends on who competes, so the judges are named.
    "choose": lambda s, **o: judgemeter.choose(s, rater=["keen", "fair", "loose"], **DRAWS, **o).to_dict(),
    "gate": _gate,
    "rank": lambda s, **o: judgemeter.rank(s, by="topic", rater=[*JUDGES], **o).to_dict(),
    "flagged export": lambda s, **o: _exported_items(s, at_least=2, criterion="verdict", **o),
    "disputed export": lambda s, **o: _exported_items(s, disputed=True, **o),
}
