from dataclasses import replace

import numpy as np
import pytest

from judgemeter.analysis.record.pinning import is_floating
from judgemeter.analysis.report.build import build_report
from judgemeter.analysis.settings import Settings
from judgemeter.api.report import report
from judgemeter.sources.load import load_sources
from judgemeter.sources.options import SourceOptions
from judgemeter.tables.dataset import JudgeInfo
from tests.analysis.labels import columns, crossed, findings, part, rows, table, warnings

F, P, NA = "fail", "pass", "n/a"


def test_the_audit_of_three_judges_gives_its_published_range():
    x, y, z = columns({(P, P, P): 45676, (F, P, P): 12131, (F, F, P): 8993, (F, F, F): 6051})
    found = part({"item_id": list(range(72851)), "x": x, "y": y, "z": z}, flag=F)
    consensus = found.consensus
    assert (consensus.n, consensus.at_least) == (72851, (27175, 15044, 6051))
    assert [round(100 * rate.value, 1) for rate in consensus.at_least_rates] == [37.3, 20.7, 8.3]
    assert round(100 * consensus.all_over_any) == round(100 * consensus.unanimous_among_flagged) == 22
    assert (consensus.swing.lowest, consensus.swing.highest) == ("z", "x")
    assert found.findings[0].message.startswith("Between 8.3% and 37.3%")
    assert "agreement, not accuracy" in findings(found)["agreement_not_accuracy"]


@pytest.mark.parametrize(("stated", "hinted"), [({}, True), ({"rater_kind": ["llm"] * 4}, False)])
def test_raters_of_unstated_kind_may_be_the_people(stated, hinted):
    labels = {"item_id": [1, 1, 2, 2], "rater": list("xyxy"), "label": [P, P, F, F]}
    assert ("--human" in findings(part(labels | stated))["agreement_not_accuracy"]) == hinted


def test_unanimity_is_set_against_the_exact_shuffle():
    found = part(table(x=list("aaabc"), y=list("aabbc"), z=list("abbbc"))).consensus
    # 0.6 * 0.4 * 0.2 + 0.2 * 0.4 * 0.6 + 0.2 ** 3
    assert (found.unanimous, found.unanimous_by_chance) == pytest.approx((0.6, 0.104))
    assert found.at_least is None


def test_agreement_that_comes_from_not_applicable_is_shown_apart():
    x, y = columns({(NA, NA): 80, (F, F): 4, (P, P): 6, (F, P): 7, (NA, F): 3})
    spec = {"criteria": {"c": {"labels": [F, P, NA], "flag": [F], "not_applicable": NA}}}
    found = part(table(x=x, y=y), spec=spec).consensus
    assert (found.unanimous, found.unanimous_by_label) == (0.9, {F: 0.04, P: 0.06, NA: 0.8})
    assert found.applicable.unanimous < 0.6
    assert [(c.a_label, c.b_label, c.count) for c in found.contradictions] == [(F, P, 7)]


def test_consensus_is_on_the_items_that_every_judge_scored():
    found = part(table(x=[F, F, "?", P], y=[F, P, F, None]), labels=[F, P], flag=F).consensus
    assert (found.n, found.union, found.at_least) == (2, 4, (2, 1))


def with_judges(source, judges, **options):
    dataset = replace(load_sources(source, SourceOptions(**options)), judges=judges)
    return build_report(dataset, Settings())


def test_a_fallback_is_shown_and_takes_no_item_from_the_consensus():
    source = table(main=[F, P, F, P, "?", "?"], other=[F, P, P, P, F, P], spare=[F, F, None, None, F, P])
    result = with_judges(source, {"spare": JudgeInfo(fallback_for="main")}, labels=[F, P], flag=F)
    found = result.criteria["label"]
    assert (found.consensus.judges, found.consensus.n) == (("main", "other"), 4)
    fallback = found.fallback["spare"]
    assert (fallback.took, fallback.total, fallback.overlap, fallback.shift.value) == (2, 6, 2, 0.5)
    assert "on 2 of 6 items" in findings(found)["fallback_used"]


@pytest.mark.parametrize(
    ("model", "served", "floating"),
    [
        ("gpt-4o", (), True),
        ("mistral-large-latest", (), True),
        ("my-deployment", ("gpt-4o-2024-08-06",), True),
        ("gpt-4o-2024-08-06", ("gpt-4o-2024-08-06",), False),
        ("claude-3-5-haiku-20241022", (), False),
        ("gemini-2.0-flash-001", (), False),
        ("Qwen2.5-7B-Instruct", ("Qwen2.5-7B-Instruct",), False),
    ],
)
def test_an_alias_is_told_from_a_snapshot(model, served, floating):
    assert is_floating(JudgeInfo(model, served)) is floating


def test_a_served_model_that_changes_is_warned_of():
    judges = {"x": JudgeInfo("gpt-4o", ("gpt-4o-2024-05-13", "gpt-4o-2024-08-06"), "v4")}
    result = with_judges(table(x=[F, P]), judges)
    assert {"floating_model", "served_model_changed"} <= set(warnings(result))
    assert "prompt v4" in result.criteria["label"].cards["x"].lines["Judge"]


def test_human_review_and_unverified_quotes_are_counted():
    source = rows("x", [F, F, P], fields={"quote_found": [True, False, None]})
    source = [row | {"outcome": "ok", "detail": ""} for row in source]
    source += rows("x", [None] * 3 + [""] * 2, outcome="human_review", detail="policy_evidence_stale")
    result = report(source, labels=[F, P])
    assert result.policy.human_review == {"policy_evidence_stale": 2}
    assert (result.quotes["x"].checked, result.quotes["x"].item_ids) == (2, ("i1",))
    assert {"human_review", "unverified_quotes"} <= set(warnings(result))


def test_agreement_is_given_for_each_level_of_confidence():
    x, y, sure = columns({(F, F, "high"): 9, (F, P, "high"): 1, (P, P, "low"): 2, (P, F, "low"): 2})
    dataset = load_sources(table(x=x, y=y))
    dataset = replace(dataset, labels=dataset.labels.append_column("confidence", [sure + [None] * len(y)]))
    bands = build_report(dataset, Settings()).criteria["label"].confidence["x"]
    assert [(b.confidence, b.n, b.agrees_with_judges) for b in bands] == [("high", 10, 0.9), ("low", 4, 0.5)]


def test_many_values_of_confidence_fall_into_five_bands():
    source = rows("x", [F, P] * 50, fields={"confidence": [i / 100 for i in range(100)]}) + rows(
        "y", [F] * 100
    )
    bands = part(source).confidence["x"]
    assert [band.n for band in bands] == [20] * 5
    assert bands[1].confidence == "0.2 to 0.39"


def audited(gold, others):
    """A judge on a gold table (rows: people) and on further items, of which `others` are (failed, all)."""
    human, judge = crossed(gold)
    return table(h=human, judge=judge + [F] * others[0] + [P] * (others[1] - others[0]))


@pytest.mark.parametrize(
    ("sampled", "method", "rate"),
    [("random", "post_stratified", 0.7552869936382), ("by_human_label", "rogan_gladen", 0.7642944570729)],
)
def test_the_correction_follows_how_the_sample_was_drawn(sampled, method, rate):
    found = part(audited([[140, 10], [15, 35]], (944, 1204)), flag=F, sampled=sampled).corrected["judge"]
    assert (found.method, found.rate.value) == (method, pytest.approx(rate))
    assert found.rate.low < rate < found.rate.high


@pytest.mark.parametrize("weighted", [True, False])
def test_a_sample_drawn_by_the_judges_label_is_corrected_within_strata(weighted):
    human, judge = crossed([[80, 4], [20, 196]])
    everything = judge + [F] * 400 + [P] * 9300
    fields = {"sample_weight": [5 if label == F else 47.5 for label in judge], "sample_stratum": judge}
    source = rows("h", human, fields=fields) + rows("judge", everything)
    if not weighted:
        source = table({"drawn": everything}, h=human, judge=everything)
    found = part(source, flag=F, sampled="stratified", stratum=None if weighted else "drawn").corrected[
        "judge"
    ]
    assert (found.method, found.rate.value) == ("stratified", pytest.approx(0.059, abs=1e-3))


@pytest.mark.parametrize(
    ("gold", "sampled", "reason"),
    [
        ([[140, 10], [15, 35]], "by_hand", "by hand"),
        ([[140, 10], [15, 35]], "stratified", "strata"),
        ([[20, 30], [30, 20]], "by_human_label", "chance"),
    ],
)
def test_a_correction_that_would_not_be_valid_is_refused(gold, sampled, reason):
    found = part(audited(gold, (500, 1000)), flag=F, sampled=sampled).corrected["judge"]
    assert found.rate.value is None
    assert reason in found.rate.reason


def test_without_a_stated_sampling_nothing_is_corrected():
    found = part(audited([[140, 10], [15, 35]], (500, 1000)), flag=F)
    assert found.corrected is None
    assert "--sampled" in findings(found)["not_corrected"]


def test_a_lenient_judges_mean_is_corrected():
    rng = np.random.default_rng(0)
    truth = rng.integers(1, 5, 3000)
    found = part(table(h=truth[:200].tolist(), judge=(truth + 1).tolist()), sampled="random")
    mean = found.corrected["judge"].mean
    assert mean.low < truth.mean() < mean.high < mean.low + 0.15


def test_stability_over_trials():
    trials = [[5, 6, 7, 8, 5], [5, 6.5, 7, 6.5, 5], [5, 6, 7, 8, "?"]]
    source = [row for trial, labels in enumerate(trials, 1) for row in rows("x", labels, trial=trial)]
    spec = {"criteria": {"band": {"labels": [5, 6, 6.5, 7, 8], "tolerance": 0.5}}}
    found = part(source, spec=spec).stability["x"]
    assert (found.n, found.identical, found.mean_spread, found.max_spread) == (4, 0.5, 0.5, 1.5)
    assert found.within.value == 0.75
    assert [example.item_id for example in found.least_stable] == ["i3", "i1"]
    # Spearman and Brown's formula, solved for the number of trials.
    assert found.trials_needed == np.ceil(9 * (1 - found.icc.value) / found.icc.value)


def test_averaging_trials_takes_the_nearest_label_or_the_vote():
    def averaged(*trials):
        source = [row for trial, labels in enumerate(trials, 1) for row in rows("x", labels, trial=trial)]
        return part(source, average="trials").raters["x"]

    assert averaged([1, 3, 2], [3, 2, 3]).counts == {"1": 0, "2": 2, "3": 1}
    assert averaged([F, F, P], [F, P, P]).outcomes == {"ok": 2, "split": 1}


def test_dawid_skene_and_the_alternative_annotator_test_come_with_caveats():
    rng = np.random.default_rng(2)
    truth = rng.random(1500) < 0.3

    def noisy(error):
        return np.where(truth ^ (rng.random(1500) < error), F, P).tolist()

    source = table(h1=noisy(0.1), h2=noisy(0.1), h3=noisy(0.1), x=noisy(0.02), y=noisy(0.1), z=noisy(0.4))
    assert part(source).dawid_skene is None
    found = part(source, flag=F, dawid_skene=True, alt_test=True, epsilon=0.1)
    assert found.dawid_skene.flag_rate == pytest.approx(truth.mean(), abs=0.06)
    assert "share errors" in found.dawid_skene.caveat
    assert (found.alt_test["x"].passed, found.alt_test["z"].passed) == (True, False)


def test_without_people_the_judges_disputes_are_listed_with_text_and_reasons():
    fields = {"answer": ["first", "second", "third", "fourth"]}
    source = [
        *rows("x", [1, 3, 2, 4], fields=fields, rationale="Too short."),
        *rows("y", [1, 4, 5, None], fields=fields, rationale="Complete."),
    ]
    disputes = part(source).disagreements.among_judges
    assert (disputes.count, disputes.n) == (2, 3)
    widest = disputes.examples[0]
    assert (widest.labels, widest.fields) == ({"x": "2", "y": "5"}, {"answer": "third"})
    assert widest.rationales == {"x": "Too short.", "y": "Complete."}
    spec = {"criteria": {"score": {"labels": [1, 2, 3, 4, 5], "tolerance": 1}}}
    assert part(source, spec=spec).disagreements.among_judges.count == 1
    assert "Judges differ on 2 of 3 items" in report(source, resamples=100).to_html()


def test_confidence_in_words_is_kept():
    source = rows("x", [F, F, P, P], fields={"confidence": ["high", "High", "high", "low"]})
    bands = part(source + rows("y", [F, F, P, F])).confidence["x"]
    assert [(band.confidence, band.n, band.agrees_with_judges) for band in bands] == [
        ("high", 3, 1),
        ("low", 1, 0),
    ]


def test_a_stratified_sample_without_strata_is_refused_with_the_remedy():
    source = table(h=[F, P] * 10, judge=[F, P] * 50)
    assert "--stratum" in findings(part(source, flag=F, sampled="stratified"))["not_corrected"]


def test_a_spec_tells_a_label_files_fallback_from_its_judges():
    judge = {"function": "app:grade", "version": "1"}
    spec = {
        "criteria": {"verdict": {"labels": [P, F], "flag": [F]}},
        "judges": {"x": judge | {"fallback": "spare"}, "y": judge, "spare": judge},
    }
    found = part(table(x=[F, P, P, ""], y=[F, F, P, P], spare=[None, None, None, P]), spec=spec)
    assert (found.consensus.n, found.consensus.at_least) == (3, (2, 1))
    assert (found.fallback["spare"].took, found.fallback["spare"].total) == (1, 4)
