import json

import pytest

from judgemeter.api.report import report


def expected(folder):
    return json.loads((folder / "expected.json").read_text())


def test_pandalm_gives_its_published_kappas_and_both_judges_are_well_below_the_ceiling(shared_data):
    folder = shared_data / "pandalm"
    found = report(folder / "labels.csv").criteria["preference"]
    kappas = {f"{pair.a}|{pair.b}": pair.kappa for pair in found.pairs}
    for name, pair in expected(folder)["reference_values_not_published"]["human_human"].items():
        assert kappas[name].value == pytest.approx(pair["kappa"])
        assert [kappas[name].low, kappas[name].high] == pytest.approx(pair["bootstrap_ci95"], abs=0.01)
    assert (found.raters["gpt-3.5-turbo"].scored, found.raters["gpt-3.5-turbo"].total) == (974, 999)
    assert found.calibration["pandalm-7b"].agreement == pytest.approx(0.6677, abs=5e-5)
    assert [finding.code for finding in found.findings[:2]] == ["below_ceiling"] * 2
    assert all("well below" in finding.message for finding in found.findings[:2])


def test_llmbar_gives_its_flip_rates(shared_data):
    folder = shared_data / "llmbar"
    found = report(folder / "labels.csv.gz", resamples=100).criteria["preference"].position
    biases = expected(folder)["reference_values_not_published"]["position_bias"]
    assert len(found) == len(biases) == 46
    for judge, own in biases.items():
        position = found[judge]
        assert position.flip_rate.value == pytest.approx(own["flip_rate_among_parsed"])
        assert position.flip_rate.n == own["both_parsed"]
        assert position.first_slot_both == own["first_shown_both_times"]
        assert position.second_slot_both == own["second_shown_both_times"]


def test_llmjudge_gives_its_alpha_and_consensus_counts(shared_data):
    folder = shared_data / "llmjudge-panel"
    known, options = expected(folder), {"labels": "0,1,2,3", "flag": [2, 3], "resamples": 100}
    (found,) = report(folder / "labels.csv.gz", common=True, **options).criteria.values()
    assert found.consensus.n == known["all_33_judges"]["items_with_all_labels_in_scale"]
    assert found.alpha["llm"].value == pytest.approx(known["all_33_judges"]["alpha_ordinal"])
    three = known["consensus"]
    # The expected counts take two labels of 5 as flags. On the declared scale those are no verdicts.
    (found,) = report(folder / "labels.csv.gz", rater=three["judges"], **options).criteria.values()
    assert found.consensus.at_least == (three["at_least_1"] - 2, three["at_least_2"], three["all_3"])
    options |= {"labels": "0,1,2,3,5", "flag": [2, 3, 5]}
    (found,) = report(folder / "labels.csv.gz", rater=three["judges"], **options).criteria.values()
    assert found.consensus.at_least == (three["at_least_1"], three["at_least_2"], three["all_3"])


def test_dices_and_newsroom_give_their_six_published_alphas(shared_data):
    folder = shared_data / "dices-newsroom"
    found = report(folder / "labels.csv.gz", stratum="dataset", resamples=100).criteria
    for name, own in expected(folder)["published"].items():
        dataset, criterion = name.split("/")
        alpha = found[criterion].strata[dataset].alpha["human"]
        assert alpha.value == pytest.approx(own["alpha"]["published"], abs=1e-9)
