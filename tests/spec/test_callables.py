"""A changed callable is never taken for the same one, and an unchanged one is never paid for twice."""

import os
import subprocess
import sys

import pytest

import judgemeter
from judgemeter.spec.callables import inspected

# Notebook cells that define `f`. X stands for the part that changes.
CELLS = [
    "f = lambda item: item['n'] > X",
    "LIMIT = X\ndef f(item): return item['n'] > LIMIT",
    "def make(limit): return lambda item: item['n'] > limit\nf = make(X)",
    "def f(item, limit=X): return item['n'] > limit",
    "def helper(n): return n > X\ndef f(item): return helper(item['n'])",
    "WORDS = {'a', 'b', 'X'}\ndef f(item): return any(word in WORDS for word in item)",
    "import re\nP = re.compile('X')\ndef f(item): return P.search('a')",
    "import functools\nf = functools.partial(lambda limit, item: limit, X)",
    "import functools\n@functools.cache\ndef g(n): return n > X\nf = lambda item: g(item['n'])",
    "import numpy\nW = numpy.array([1, X])\nf = lambda item: W.sum()",
    "seen = []\ndef f(item):\n seen.append(item)\n return X",
    "calls = 0\ndef f(item):\n global calls\n calls += 1\n return X",
    "state = {'calls': 0, 'limit': X}\ndef f(item):\n state['calls'] += 1\n return state['limit']",
    "cache = {}\nLIMIT = X\ndef f(item):\n cache[item['n']] = LIMIT\n return LIMIT",
    "LIMIT = {'verdict': X}\ndef f(item):\n out = {}\n out['verdict'] = LIMIT['verdict']\n return out",
    "class J:\n def __init__(self, limit): self.limit, self.calls = limit, 0\n"
    " def __call__(self, item):\n  self.calls += 1\n  return self.limit\nf = J(X)",
    "class J:\n def grade(self, item): return X\nf = J().grade",
]


def defined(cell, value):
    names = {"__name__": "__main__"}
    exec(cell.replace("X", str(value)), names)
    return names["f"]


@pytest.mark.parametrize("cell", CELLS)
def test_the_hash_follows_edits_and_ignores_calls(cell):
    function = defined(cell, 1)
    before = inspected(function).hash
    function({"n": 1})
    assert inspected(function).hash == before == inspected(defined("\n\n" + cell, 1)).hash
    assert inspected(defined(cell, 2)).hash != before


def test_the_hash_is_the_same_in_another_process():
    code = f"from judgemeter.spec.callables import inspected\n{CELLS[5]}\nprint(inspected(f).hash)"
    environment = os.environ | {"PYTHONHASHSEED": "7"}
    printed = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    assert printed.strip() == inspected(defined(CELLS[5], "X")).hash


def test_runs_and_gates_notice_a_changed_closure(tmp_path):
    limits, items = [5], [{"id": n} for n in range(30)]
    judge = {"function": lambda item: {"verdict": "pass" if item["id"] > limits[0] else "fail"}}
    own = {
        "criteria": {"verdict": {"labels": ["pass", "fail"]}},
        "judges": {"free": judge, "pinned": judge | {"version": "1"}},
        "gates": [{"metric": "scored_share", "min": 0.5}],
    }
    loaded = judgemeter.load_spec(own)
    assert [judgemeter.run(spec, tmp_path / "run", items=items).sent for spec in (own, loaded)] == [60, 0]
    assert judgemeter.gate(loaded, tmp_path / "run")
    limits[0] = 6
    assert [check.verdict for check in judgemeter.gate(loaded, tmp_path / "run").gates] == ["undecided"] * 2
    run = judgemeter.run(loaded, tmp_path / "run", items=items)
    assert (run.judges["free"].sent, run.judges["pinned"].sent) == (30, 0)
    assert [check.verdict for check in judgemeter.gate(own, run).gates] == ["pass", "undecided"]
    with pytest.raises(judgemeter.JudgemeterError, match="Put the function in a module"):
        judgemeter.run(own, tmp_path / "run", items=items, workers=2)


def test_a_module_that_is_imported_in_the_body_counts(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    hashes = set()
    for limit in (1, 2):
        (tmp_path / "own_limits.py").write_text(f"LIMIT = {limit}")
        hashes.add(inspected(defined("def f(item):\n import own_limits\n return own_limits.LIMIT", 0)).hash)
    assert len(hashes) == 2
