"""Scores in replies."""

import pytest

from tests.judging.replies.test_confidence import SCORE, read

WIDE = "\uff10\uff0e\uff18"


@pytest.mark.parametrize("text", [WIDE, f'{{"v": "{WIDE}"}}', f"Mostly right.\nScore\uff1a{WIDE}"])
def test_a_score_in_full_width_digits_is_read(text):
    assert read(SCORE, text).scores == [0.8]
