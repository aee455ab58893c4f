import pytest

import judgemeter
from judgemeter.analysis.compare.decision import decision_lines
from tests.analysis.labels import rows

TRUTH = ["fail", "pass"] * 200
# Passes 80 of the 200 items that should fail, so its flag rate is 20 points lower and its kappa is 0.6.
LENIENT = ["pass"] * 160 + TRUTH[160:]


def lines(old, new, **options):
    return list(decision_lines(judgemeter.compare(old, new, flag="fail", resamples=400, **options)))


@pytest.mark.parametrize(
    ("old", "new", "people", "badge", "words"),
    [
        (TRUTH, TRUTH, [], "Stable", "0 of 400 verdicts changed."),
        (TRUTH[:6], TRUTH[:6], [], "Not known", "Compare them on more items"),
        (TRUTH, LENIENT, [], "Drift", "80 of 400 verdicts changed, and the flag rate fell by 20.0 points."),
        (TRUTH, LENIENT, TRUTH, "Worse", "(kappa 0.60, against 1.00). Next: Keep the old version."),
        (LENIENT, TRUTH, TRUTH, "Better", "(kappa 1.00, against 0.60). Next: Use it"),
    ],
)
def test_a_comparison_opens_with_what_changed_and_what_to_do(old, new, people, badge, words):
    (line,) = lines(rows("j", old), rows("j", new) + rows("h", people))
    assert line.badge == badge
    assert words in line.whole


def test_labels_without_a_direction_get_the_remedy_for_that():
    (line,) = decision_lines(judgemeter.compare(rows("j", TRUTH), rows("j", TRUTH), resamples=100))
    assert "stricter or milder" in line.text
    assert "--flag" in line.next_step


def test_the_worst_judge_comes_first_and_its_worst_criterion_decides():
    def source(tone):
        said = [("a", "facts", TRUTH), ("a", "tone", TRUTH), ("b", "facts", TRUTH), ("b", "tone", tone)]
        return [row for judge, name, labels in said for row in rows(judge, labels, criterion=name)]

    first, second = lines(source(TRUTH), source(LENIENT))
    assert (first.badge, second.badge) == ("Drift", "Stable")
    assert first.text.startswith("b: it grades differently from the old version. On tone, 80 of 400")
    assert first.text.endswith("Stable: facts.")


@pytest.mark.parametrize(
    ("new", "tone", "words"),
    [
        (TRUTH[:160] + [""] * 240, "do_not_use", "no verdict on 240 of the 400 items"),
        (TRUTH[:380] + [""] * 20, "use", "leaves out 20 items on which it gave no verdict"),
        # These items were never sent, so the judge did not fail on them.
        (TRUTH[:160], "use", "Use it"),
        (["pass"] * 240 + TRUTH[240:], "not_known", "not shown to be good enough"),
    ],
)
def test_a_better_judge_is_not_recommended_if_it_mostly_fails_or_is_still_weak(new, tone, words):
    (line,) = lines(rows("j", ["pass"] * 400), rows("j", new) + rows("h", TRUTH))
    assert line.tone == tone
    assert words in line.whole
