import io

import numpy as np
import pytest
from rich.console import Console

from judgemeter.api.report import report
from judgemeter.render.report import print_report
from tests.analysis.labels import rows, table

TRUTH = ["fail", "pass"] * 200


def flipped(share):
    """The truth with this share of each label wrong, which makes kappa 1 - 2 * share."""
    wrong = round(len(TRUTH) * share)
    return [*TRUTH[1 : wrong + 1], *TRUTH[wrong:]]


def decisions(source, **options):
    return report(source, resamples=200, **options).decisions


def printed(result, **options):
    screen = Console(file=io.StringIO(), width=100)
    print_report(result, screen, **options)
    return screen.file.getvalue()


def test_a_useless_judge_and_a_slightly_weak_one_get_different_advice():
    judges = {"good": flipped(0.01), "weak": flipped(0.1), "poor": flipped(0.3), "coin": flipped(0.5)}
    found = decisions(table(h1=TRUTH, h2=TRUTH, close=flipped(0.05), **judges))
    assert {judge: (own.verdict, own.code) for judge, own in found.items()} == {
        "good": ("use", "agrees"),
        "close": ("not_known", "too_few_labels"),
        "weak": ("do_not_use", "below_people"),
        "poor": ("do_not_use", "far_below_people"),
        "coin": ("do_not_use", "chance"),
    }
    assert len({own.next_step for own in found.values()}) == 5


@pytest.mark.parametrize(("lost", "verdict"), [(240, "do_not_use"), (40, "not_known"), (4, "use")])
def test_missing_verdicts_count_against_a_judge_that_is_otherwise_perfect(lost, verdict):
    result = report(table(h1=TRUTH, h2=TRUTH, judge=[""] * lost + TRUTH[lost:]), resamples=200)
    assert result.to_dict()["decisions"]["judge"]["verdict"] == verdict
    assert ("Do not rely" in result.criteria["label"].cards["judge"].reading) == (verdict != "use")


def test_rows_that_a_file_left_out_are_not_a_pass():
    assert decisions(table(h=TRUTH, judge=TRUTH[:160]))["judge"].code == "incomplete"


def test_the_worst_criterion_decides_and_is_named():
    source = []
    for criterion, own in {"facts": TRUTH, "tone": flipped(0.5), "style": TRUTH}.items():
        source += rows("h", TRUTH, criterion=criterion) + rows("judge", own, criterion=criterion)
    own = decisions(source)["judge"]
    assert (own.verdict, own.criterion) == ("do_not_use", "tone")
    assert own.by_criterion == {"facts": "use", "tone": "do_not_use", "style": "use"}
    assert own.reason.startswith("On tone,")


def test_nothing_is_known_without_people_or_where_they_disagree():
    assert decisions(table(a=TRUTH, b=TRUTH))["a"].code == "no_labels"
    assert decisions(table(h1=TRUTH, h2=flipped(0.3), a=TRUTH))["a"].code == "people_disagree"
    assert decisions(table(h1=TRUTH, h2=TRUTH)) == {}


def test_judges_of_scores_are_decided_at_their_best_threshold():
    noise = np.random.default_rng(0).random(400)
    sharp = 0.6 * (np.array(TRUTH) == "pass") + 0.4 * noise
    source = table(h=TRUTH, sharp=sharp.tolist(), backwards=(1 - sharp).tolist(), blind=noise.tolist())
    found = decisions(source, flag="fail", score=["sharp", "backwards", "blind"])
    assert [own.verdict for own in found.values()] == ["use", "do_not_use", "do_not_use"]
    assert found["backwards"].code == "score_reversed"
    assert 0.39 < float(found["sharp"].next_step.split()[-1].rstrip(".")) < 0.61


def test_many_criteria_and_judges_fit_in_two_screens_and_the_rest_is_reachable():
    raters = {"h": TRUTH[:40]} | {f"judge-{i}": TRUTH[:40] for i in range(12)}
    source = [row | {"criterion": f"c{c}"} for c in range(7) for row in table(**raters)]
    result = report(source, resamples=100)
    text = printed(result)
    assert len(text.splitlines()) <= 85
    assert text.index("Read ") < text.index("Decision") < text.index("judge-11") < text.index("--details")
    assert "not pinned" in text
    assert printed(result, details=True).count("\nConfusion") == 7


def test_a_second_ceiling_is_explained():
    # The people differ only on the items that the judge left out.
    result = report(table(h1=TRUTH, h2=flipped(0.1), judge=[""] * 40 + TRUTH[40:]), resamples=200)
    assert "On those, people reach 1.00 and not 0.80" in " ".join(printed(result).split())


def test_a_note_on_an_item_that_nobody_disputes_reaches_the_report():
    notes = {"note": [None, "The link is dead.", None, None]}
    source = rows("h", TRUTH[:4], fields=notes) + rows("judge", TRUTH[:4])
    result = report(source, resamples=100)
    (example,) = result.to_dict()["criteria"]["label"]["notes"]["examples"]
    assert (example["item_id"], example["rationales"]) == ("i1", {"h": "The link is dead."})
    assert "The link is dead." in printed(result)
    assert "The link is dead." in result.to_html()
    assert "The link is dead." not in report(source, resamples=100, examples=0).to_html()


def test_a_long_audit_keeps_each_range_and_says_that_it_is_not_accuracy():
    raters = {f"judge-{i}": flipped(0.1 * i)[:200] for i in range(8)}
    source = [row | {"criterion": f"c{c}"} for c in range(6) for row in table(**raters)]
    text = " ".join(printed(report(source, flag="fail", resamples=100)).split())
    assert "not accuracy" in text
    assert text.count("are flagged fail") == 6


def test_praise_for_a_judge_with_many_gaps_is_limited_to_what_it_answered():
    labels = [
        {"item_id": n, "rater": rater, "label": "" if rater == "j" and n >= 120 else ("pass", "fail")[n % 2]}
        for n in range(300)
        for rater in ("first", "second", "j")
    ]
    (part,) = report(labels, human=["first", "second"], resamples=200).criteria.values()
    (praise,) = (one.message for one in part.findings if one.code == "at_ceiling")
    assert praise.startswith("On the items that it answered, j agrees")


def test_the_table_of_criteria_names_the_judges():
    judges = {"ada": TRUTH, "bob": TRUTH, "cy": TRUTH}
    source = [row | {"criterion": name} for name in ("facts", "tone") for row in table(h=TRUTH, **judges)]
    assert "facts ada, bob and cy" in " ".join(printed(report(source, resamples=100)).split())


def test_a_judge_that_lacks_most_verdicts_is_not_called_the_best_of_many():
    judges = {f"judge-{n}": flipped(0.02 * n) for n in (1, 2, 3)}
    result = report(table(h=TRUTH, picky=[""] * 240 + TRUTH[240:], **judges), resamples=100)
    text = " ".join(printed(result).split())
    assert "judge-1 agrees best with people" in text
    assert "gives another's judge-1 Score" in text


def test_scores_pass_no_more_easily_than_the_labels_of_their_threshold():
    # Each rater errs on items of its own. Without the people's ties the judge's kappa is 0.73, but with one
    # person it is 0.64, where people reach 0.76.
    truth = np.arange(2000) % 2 == 0

    def erring(start, stop):
        return truth ^ ((np.arange(2000) >= start) & (np.arange(2000) < stop))

    def words(passed):
        return np.where(passed, "pass", "fail").tolist()

    own = erring(240, 480)
    scores = (0.6 * own + 0.4 * np.random.default_rng(0).random(2000)).tolist()
    source = table(h1=words(erring(0, 120)), h2=words(erring(120, 240)), labels=words(own), scores=scores)
    found = decisions(source, flag="fail", score=["scores"])
    assert found["scores"].code == found["labels"].code == "below_people"
    assert "kappa 0.64 with one person at its best threshold; people reach 0.76" in found["scores"].reason


def test_a_judge_that_passes_only_by_its_gaps_is_not_shown_as_the_best():
    judges = {"gaps": [""] * 60 + TRUTH[60:], "good": flipped(0.01), "dead": [""] * 400}
    result = report(table(h1=TRUTH, h2=TRUTH, weak=flipped(0.2), **judges), flag="fail", resamples=200)
    text = " ".join(printed(result, details=True).split())
    assert "good agrees best with people" in text
    assert "1 reaches it, 1 falls short." in text
    assert "another's good Score" in text
    assert "people / good" in text
    assert "Consensus No item has a verdict from every judge, because dead gave none." in text


def test_a_useless_judge_gets_no_milder_advice_further_down():
    backwards = [*TRUTH[1:], "fail"]
    source = table({"topic": ["a", "a", "b", "b"] * 100}, h1=TRUTH, h2=TRUTH, judge=backwards)
    result = report(source, stratum="topic", resamples=200)
    assert "worse than guessing" in result.decisions["judge"].reason
    assert result.criteria["label"].cards["judge"].reading.startswith("Do not rely")
    assert "Have people label those items" not in " ".join(printed(result).split())


def test_no_more_labels_are_asked_for_while_people_disagree():
    result = report(table(h1=TRUTH, h2=flipped(0.4), close=flipped(0.63), worse=flipped(0.8)), resamples=200)
    assert all("Rewrite the rubric" in own.next_step for own in result.decisions.values())
    assert "would settle it" not in " ".join(printed(result).split())


def test_many_sources_do_not_push_the_decision_down(tmp_path):
    paths = [tmp_path / f"{name}.csv" for name in "abcde"]
    for path in paths:
        path.write_text("item_id,rater,label\n" + "".join(f"{i},{path.stem},{TRUTH[i]}\n" for i in range(40)))
    text = printed(report(paths, human="a", resamples=100))
    above, below = text.split("\nDecision\n")
    assert above.count("Read ") == 1
    assert below.count("Read ") == 5


def test_a_weak_judge_that_the_order_sways_is_told_to_use_both_orders():
    winners = ["A", "B"] * 200
    source = rows("h", winners) + rows("j", ["A"] * 240 + winners[240:])
    source += rows("j", ["B"] * 240 + winners[240:], order="swapped")
    own = decisions(source)["j"]
    assert (own.verdict, "--average orders" in own.next_step) == ("do_not_use", True)
