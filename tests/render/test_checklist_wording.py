import judgemeter
from tests.render.html.made_up import Parsed


def always_pass(item):
    return {"met": "pass"}


def test_summaries_count_a_checklists_entries_as_entries(tmp_path):
    items = [{"id": f"a{n}", "checks": ["is polite", "is true", "is short"]} for n in range(4)]
    spec = {
        "items": {"each": "checks"},
        "criteria": {"met": {"labels": ["pass", "fail"], "flag": ["fail"]}},
        "judges": {"j": {"function": always_pass, "version": "1"}},
    }
    run = judgemeter.run(spec, tmp_path / "run", items=items)
    results = [judgemeter.plan(spec, items=items), run, judgemeter.bench(spec, items=items)]
    texts = [Parsed(result.to_html()).text for result in (*results, judgemeter.report(run, resamples=100))]
    assert all("12 checklist entries" in text and "12 items" not in text for text in texts)
    assert "met_score 4 items" in texts[-1]
