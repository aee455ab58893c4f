import random

import pytest

from judgemeter.judging.replies.statements import ANY_CRITERION, Statements
from judgemeter.spec.scale import Scale

PIECES = (
    *(
        "verdict",
        "Verdict",
        "SCORE",
        "\u017fcore",
        "rat\u0131ng",
        "RAT\u0130NG",
        "upgrade",
        "grade",
        "\u03a3",
    ),
    *("is_safe", "Is safe", "_x", "is", ":", ": ", " ", "\n", '"', "**", "pass", "fail", "7", "\u00e9", "."),
)


@pytest.mark.parametrize("name", ["verdict", "is_safe", "_x", "\u03c2"])
def test_the_quick_search_finds_what_the_pattern_finds_in_the_whole_text(name):
    statements, chance, found = Statements(name, Scale(("pass", "fail")), ANY_CRITERION), random.Random(1), 0
    for _ in range(3000):
        text = "".join(chance.choices(PIECES, k=12))
        expected = [match.span() for match in statements._said.finditer(text)]
        assert [match.span() for match in statements._matches(text, text.lower())] == expected
        found += len(expected)
    assert found > 100
