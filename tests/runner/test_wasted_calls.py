"""Mistakes that would waste every call are errors for a new run directory, and warnings for an old one."""

import pytest

from judgemeter import JudgemeterError, plan, run
from judgemeter.analysis.gate.metrics import METRICS
from judgemeter.sim.server import serve
from judgemeter.spec.metrics import METRIC_NAMES

ITEMS = [{"answer": "a", "chat": [{"role": "system", "content": "s"}, {"role": "user", "content": "u"}]}]
GOOD = {"prompt": "{{ answer }}"}


@pytest.fixture(scope="module")
def server():
    with serve() as simulator:
        yield simulator


def spec_of(server, rubric, **more):
    return {
        "rubric": rubric,
        "criteria": {"verdict": {"labels": ["pass", "fail"]}},
        "providers": {"sim": {"base_url": server.base_url}},
        "judges": {"primary": {"provider": "sim", "model": "m"}},
        **more,
    }


@pytest.mark.parametrize(
    ("rubric", "items", "code", "message"),
    [
        ({"prompt": "Grade {answer}"}, ITEMS, "no_item_field", "uses no item field"),
        ({"system": "Be fair.", "messages_column": "chat"}, ITEMS, "system_dropped", "system is not sent"),
        (GOOD, "", "no_items", "no items"),
    ],
)
def test_a_mistake_is_refused_before_any_call(server, tmp_path, rubric, items, code, message):
    out, spec, before = tmp_path / "run", spec_of(server, rubric), server.ledger.to_dict()["requests"]
    if not items:
        (items := tmp_path / "items.jsonl").write_text("")
    for command in (run, run, plan):
        with pytest.raises(JudgemeterError, match=message):
            command(spec, out=out, items=items)
    assert server.ledger.to_dict()["requests"] == before
    run(spec_of(server, GOOD), out, items=ITEMS)
    for command in (plan, run):
        assert code in {notice.code for notice in command(spec, out=out, items=items).warnings}


@pytest.mark.parametrize(
    "rubric",
    [
        {"system": "{{ answer }}", "prompt": "Grade it."},
        {"prompt": "{{ item }}"},
        {"messages_column": "chat"},
    ],
)
def test_a_field_in_either_message_is_enough(server, rubric):
    assert plan(spec_of(server, rubric), items=ITEMS).calls == 1


def test_an_unknown_metric_is_a_warning(server, tmp_path):
    assert set(METRIC_NAMES) == {metric.name for metric in METRICS}
    spec = spec_of(server, GOOD, gates=[{"metric": "kapa", "min": 0.6}])
    for command in (plan, run):
        warnings = {n.code: n.message for n in command(spec, out=tmp_path / "run", items=ITEMS).warnings}
        assert 'Did you mean "kappa"' in warnings["unknown_metric"]


def test_the_command_names_an_unknown_metric_before_the_first_call(cli, tmp_path):
    (tmp_path / "items.jsonl").write_text('{"answer": "a"}\n')
    (tmp_path / "loud.py").write_text("def grade(item):\n    print('CALLED')\n    return {'v': 'pass'}\n")
    (tmp_path / "spec.toml").write_text(
        'items.path = "items.jsonl"\ncriteria.v.labels = ["pass", "fail"]\n'
        'judges.j = { function = "loud:grade", version = "1" }\ngates = [{ metric = "kapa", min = 0.6 }]\n'
    )
    said = cli("run", "spec.toml", "--no-report").stderr
    assert said.index('Did you mean "kappa"') < said.index("CALLED")
