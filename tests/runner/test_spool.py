"""Prompts come back from the spool as they went in."""

from contextlib import closing

import pytest

import judgemeter
from judgemeter.errors import InputError
from judgemeter.runner.calls.spool import Spool, unpacked
from tests.runner import rig

LONG, RUBRIC = "é" + "an answer " * 200, "the rubric " * 200


def test_prompts_and_fields_come_back_whole_and_in_order():
    ready = {"role": "user", "content": LONG}
    contents = [
        [],
        [([("system", RUBRIC), ("user", f"Q: {LONG}.")], {"n": 1, "long": LONG, "hidden": LONG + "!"})],
        [([("system", LONG), ("user", LONG[:100] + LONG)], {"long": LONG, "list": [LONG]})],
        [([("system", RUBRIC), ("user", ready)], {"long": LONG})],
        [([], None)],
    ]
    with closing(Spool(None)) as spool:
        for one in contents:
            spool.add(one)
        spool.flush()
        found = [unpacked(packed, spool.openings) for packed in spool.read([4, 1, 2, 3])]
        assert repr(found) == repr([contents[at] for at in (4, 1, 2, 3)])
        # Of the rubric and the field that the prompt shows, one copy of the field is left.
        assert len(spool.read([1])[0]) < 2 * len(LONG) + 200


def test_an_id_that_comes_again_at_the_end_of_a_long_file_is_refused(tmp_path):
    with pytest.raises(InputError, match='row 2501: the id "i7" is also at'):
        judgemeter.plan(rig.spec("http://127.0.0.1:1/v1"), items=[*rig.items(2500), rig.items(8)[7]])
