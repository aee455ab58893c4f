import judgemeter
from judgemeter.render.choose import decision_blocks
from tests.analysis.labels import rows, table

TRUTH = ["fail", "pass"] * 200


def with_errors(count):
    return [*TRUTH[1 : count + 1], *TRUTH[count:]]


def lines(source):
    return list(decision_blocks(judgemeter.choose(source, resamples=300).criteria))


def test_the_best_judge_gets_the_all_clear_only_with_enough_labels():
    (many,) = lines(table(h=TRUTH, good=TRUTH, coin=with_errors(200)))
    (few,) = lines(table(h=TRUTH[:10], good=TRUTH, coin=with_errors(200)))
    assert (many.tone, few.tone) == ("use", "caution")
    assert "on 10 labelled items, the kappa of good could be as low as" in few.text


def test_where_criteria_name_different_judges_one_that_does_for_all_is_named():
    errors = {"facts": {"a": 0, "b": 2, "c": 200}, "tone": {"a": 200, "b": 2, "c": 0}}
    source = []
    for criterion, judges in errors.items():
        for name, count in {"h": 0, **judges}.items():
            source += rows(name, with_errors(count), criterion=criterion)
    facts, tone, both = lines(source)
    assert ("Use a" in facts.text, "Use c" in tone.text) == (True, True)
    assert "every criterion, b is not shown to be worse" in both.text


def test_the_best_of_weak_judges_is_only_preferred():
    (line,) = lines(table(h=TRUTH, poor=with_errors(120), coin=with_errors(200)))
    assert line.text.startswith("Of these judges, prefer poor:")


def test_a_page_sets_the_command_of_a_next_step_as_code_and_leaves_names_as_text():
    source = table(h=TRUTH[:10], coin=with_errors(200), **{"<code>x": TRUTH})
    page = judgemeter.choose(source, resamples=300).to_html()
    assert "See what <code>judgemeter report</code> says" in page
    assert "<code>x" not in page
