"""Which items count as changed between two runs."""

import pytest

from judgemeter import compare, run
from judgemeter.sim.server import serve


@pytest.fixture
def judge(tmp_path):
    """Judges 20 items into a run of this name, with a prompt file of this text."""
    with serve() as server:

        def make(name, template, edited=0, batch="first", **options):
            (tmp_path / "prompt.j2").write_text(template)
            spec = {
                "rubric": {"prompt_file": str(tmp_path / "prompt.j2")},
                "criteria": {"verdict": {"labels": ["pass", "fail"], "flag": ["fail"]}},
                "providers": {"sim": {"base_url": server.base_url}},
                "judges": {"primary": {"provider": "sim", "model": "m"}},
            }
            items = [{"id": n, "answer": f"a{n}" + "!" * (n < edited), "batch": batch} for n in range(20)]
            run(spec, tmp_path / name, items=items, **options)
            return tmp_path / name

        yield make


def test_only_the_fields_that_the_prompt_files_showed_count(judge):
    old = judge("old", "Grade {{ answer }}")
    new = judge("new", "Mark {{ answer }}", edited=2, batch="second")
    (found,) = compare(old, new, resamples=100).comparisons
    assert (found.content_changed, found.n) == (2, 18)


def test_an_unfinished_old_run_is_named_as_the_old_one(judge):
    old, new = judge("old", "{{ answer }}", limit=15), judge("new", "{{ answer }}")
    said = [notice.message for notice in compare(old, new, resamples=100).warnings]
    assert any(message.startswith("In the old run, 5 of 20 calls") for message in said)
