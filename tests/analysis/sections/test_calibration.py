import pytest
from sklearn.metrics import cohen_kappa_score
from statsmodels.stats.proportion import proportion_confint

from judgemeter.analysis.sections import calibration
from judgemeter.analysis.sections.standing import more_items_needed
from judgemeter_stats import Estimate
from tests.analysis.labels import columns, crossed, findings, panel, part, rows, table

F, P = "fail", "pass"


def test_people_just_below_the_floor_are_told_to_stop():
    a, b = crossed([[18, 6], [4, 22]])
    found = part(table(h1=a, h2=b))
    assert found.pairs[0].agreement == pytest.approx(0.80)
    assert found.pairs[0].kappa.value == pytest.approx(0.598, abs=5e-4)
    assert (found.findings[0].code, found.findings[0].level) == ("people_disagree", "stop")
    assert "0.598" in found.findings[0].message
    assert "Stop and rewrite the rubric" in found.findings[0].message
    assert "kappa_paradox" not in findings(found)


def test_the_floor_is_set_by_an_argument_or_by_the_spec(tmp_path):
    a, b = crossed([[18, 6], [4, 22]])
    assert "people_disagree" not in findings(part(table(h1=a, h2=b), floor=0.5))
    lines = [f"i{i},{x},{y}" for i, (x, y) in enumerate(zip(a, b, strict=True))]
    (tmp_path / "people.csv").write_text("\n".join(["item_id,ann,ben", *lines]))
    spec = {"criteria": {"label": {"labels": [F, P]}}, "humans": {"path": str(tmp_path / "people.csv")}}
    assert "people_disagree" in findings(part(table(judge=a), spec=spec))
    spec["humans"]["floor"] = 0.5
    assert "people_disagree" not in findings(part(table(judge=a), spec=spec))


def test_independent_raters_who_pass_nine_in_ten_show_the_paradox():
    a, b = crossed([[1, 9], [9, 81]])
    found = part(table(h1=a, h2=b))
    assert found.pairs[0].agreement == pytest.approx(0.82)
    assert found.pairs[0].kappa.value == pytest.approx(0, abs=1e-12)
    assert "Enrich the sample" in findings(found)["kappa_paradox"]


def test_a_perfect_judge_beats_people_who_each_err_one_time_in_ten():
    patterns = {(P, P, P): 81, (F, P, P): 9, (P, F, P): 9, (F, F, P): 1}
    flipped = {tuple(F if label == P else P for label in key): count for key, count in patterns.items()}
    h1, h2, judge = columns(patterns | flipped)
    found = part(table(h1=h1, h2=h2, judge=judge))
    assert found.ceiling.value == pytest.approx(0.64)
    assert found.calibration["judge"].kappa.value == pytest.approx(0.80)
    assert found.calibration["judge"].ceiling_gap.value == pytest.approx(0.16)
    assert found.calibration["judge"].ties == 36
    assert "leakage" in findings(found)["above_ceiling"]


def test_recall_and_precision_are_against_the_majority_with_wilson_intervals():
    h1, h2, h3, judge = columns({(F, F, P, F): 27, (F, F, F, P): 3, (P, P, F, F): 9, (P, P, P, P): 40})
    found = part(table(h1=h1, h2=h2, h3=h3, judge=judge)).calibration["judge"]
    recall = found.recall[F]
    assert (recall.value, recall.n, found.precision[F].value) == (0.9, 30, 0.75)
    assert (recall.low, recall.high) == pytest.approx(proportion_confint(27, 30, method="wilson"))


def test_one_person_gives_a_kappa_and_no_ceiling():
    human, judge = crossed([[40, 5], [7, 48]])
    found = part(table(h=human, judge=judge))
    assert found.calibration["judge"].kappa.value == pytest.approx(cohen_kappa_score(human, judge))
    assert found.ceiling is found.calibration["judge"].ceiling_gap is None
    assert "no_ceiling" in findings(found)


@pytest.mark.parametrize(("doubles", "n"), [(4, 100), (40, 40)])
def test_kappa_is_on_the_ceilings_items_only_where_there_are_enough(doubles, n):
    human = [F, P] * 50
    found = part(table(h1=human, h2=human[:doubles], judge=human)).calibration["judge"]
    assert (found.kappa.n, found.ceiling_gap.n) == (n, doubles)
    assert (found.kappa_all_labelled or found.kappa).n == 100


def test_missing_verdicts_can_be_counted_as_wrong():
    human, judge = columns({(F, F): 18, (F, "?"): 2, (P, P): 17, (P, "?"): 3})
    found = panel(table(h=human, judge=judge), labels="fail,pass")
    assert calibration.recall(found, "judge", F).value == calibration.kappa(found, "judge").value == 1
    wrong = cohen_kappa_score(*crossed([[18, 2], [3, 17]]))
    assert calibration.calibrate(found, "judge").kappa_missing_as_wrong.value == pytest.approx(wrong)


def test_on_an_ordered_scale_a_missing_verdict_is_the_furthest_label():
    found = panel(table(h=[1, 2, 3, 4, 5, 4], judge=[1, "?", 3, 4, 5, "?"]), labels="1,2,3,4,5")
    worst = cohen_kappa_score([1, 2, 3, 4, 5, 4], [1, 5, 3, 4, 5, 1], weights="quadratic")
    assert calibration.calibrate(found, "judge").kappa_missing_as_wrong.value == pytest.approx(worst)


def test_the_strata_where_a_judge_falls_short_are_named():
    easy = {(F, F, "easy"): 60, (P, P, "easy"): 60}
    hard = {(a, b, "hard"): 25 for a in (F, P) for b in (F, P)}
    human, judge, topic = columns(easy | hard)
    found = part(table({"topic": topic}, h1=human, h2=human, judge=judge), stratum="topic")
    assert found.falls_short == {"judge": ("hard",)}
    assert "1 of 2 strata: hard" in findings(found)["falls_short"]


def test_the_advised_number_of_labels_settles_an_open_question():
    def with_copies(copies):
        human, judge = crossed([[17 * copies, 3 * copies], [2 * copies, 18 * copies]])
        return part(table(h=human, judge=judge), resamples=10_000)

    few = with_copies(1)
    more = more_items_needed(few.calibration["judge"].kappa, 0.6)
    assert f"About {more} more" in findings(few)["too_few_labels"]
    assert "above_floor" in findings(with_copies(1 + -(-more // 40)))
    assert more_items_needed(Estimate(0.6, 0.4, 0.8, 40), 0.6) is None


def test_disagreements_come_widest_first_with_text_and_rationale():
    items = [{"item_id": f"i{i}", "answer": f"answer {i} " * 30} for i in range(4)]
    source = table(h1=[1, 3, 5, 2], h2=[1, 3, 5, 4])
    source += rows("judge", [2, 3, 1, 3], fields={"rationale": ["near", "same", "far", "tied"]})
    found = part(source, items=items).disagreements
    assert (found.people.count, found.people.examples[0].labels) == (1, {"h1": "2", "h2": "4"})
    disputes = found.judges["judge"]
    assert (disputes.count, disputes.n, [e.item_id for e in disputes.examples]) == (2, 3, ["i2", "i0"])
    assert disputes.examples[0].fields["answer"].startswith("answer 2")
    assert disputes.examples[0].rationales == {"judge": "far"}


def test_the_card_holds_what_belongs_beside_a_score():
    human, judge = crossed([[40, 5], [7, 48]])
    card = part(table(h1=human, h2=human, judge=judge), flag=F, sampled="random").cards["judge"]
    assert card.lines["Score"].startswith("47.0% [")
    assert "100 of 100 scored" in card.lines["Score"]
    assert card.lines["Judge-human kappa"].startswith(f"{cohen_kappa_score(human, judge):.2f} [")
    assert card.lines["Human-human kappa"].endswith("n = 100; kappa weights: none")
    assert "drawn at random" in card.lines["Sample"]
    assert "less accurate than a person" in card.reading
