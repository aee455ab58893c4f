import pytest

import judgemeter
from judgemeter.tables.items.read import read_items


def says(item):
    return {"met": item["checks"] if isinstance(item["checks"], str) else item["checks"][0]}


@pytest.mark.parametrize("each, suffix", [(False, "csv"), (True, "csv"), (True, "parquet")])
def test_an_export_keeps_the_weights_of_peoples_sample(study, each, suffix):
    """People fail the 10 rare items of 50 and pass the rest, so the rate is 0.2 however they are sampled."""
    items = [{"id": i, "topic": "rare" if i < 10 else "usual", "checks": ["pass", "pass"]} for i in range(50)]
    spec = {
        "items": {"path": study.write("items.jsonl", items)} | ({"each": "checks"} if each else {}),
        "criteria": {"met": {"labels": ["pass", "fail"], "flag": ["fail"]}},
        "judges": {"j": {"function": f"{__name__}:says", "version": "1"}},
    }
    drawn, file = study.folder / "sample.jsonl", study.folder / f"labels.{suffix}"
    judgemeter.sample(judgemeter.load_spec(spec), out=drawn, size=20, by="topic", held_out=0.3)
    labels = [
        {name: value for name, value in row.items() if name.startswith("sample_")}
        | {"item_id": f"{item}{end}", "rater": "ann", "label": "fail" if int(item) < 10 else "pass"}
        for batch in read_items(drawn)
        for item, row in zip(batch.ids, batch.rows, strict=True)
        for end in (("/1", "/2") if each else ("",))
    ]
    judgemeter.run(spec | {"humans": {"path": study.write("ann.jsonl", labels)}}, study.run)
    judgemeter.export(study.run, file)
    report = judgemeter.report(file, flag="fail", sampled="stratified", resamples=100)
    rate = report.criteria["met"].raters["ann"].flag_rate
    assert (rate.value, rate.basis) == (pytest.approx(0.2), "population")
    assert not [notice for notice in report.warnings if "weight" in notice.message]
