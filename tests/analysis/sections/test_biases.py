from dataclasses import replace

import numpy as np
import pytest

from judgemeter.analysis.report.build import build_report
from judgemeter.analysis.settings import Settings
from judgemeter.sources.load import load_sources
from judgemeter.sources.options import SourceOptions
from judgemeter.tables.dataset import JudgeInfo
from tests.analysis.labels import columns, findings, part, rows, table


def both_orders(patterns):
    original, swapped = columns(patterns)
    return rows("x", original) + rows("x", swapped, order="swapped")


@pytest.mark.parametrize("labels", ["A,B", "B,A"])
def test_a_lean_to_the_first_slot_is_found_whichever_label_is_listed_first(labels):
    source = both_orders({("A", "A"): 80, ("B", "B"): 70, ("A", "B"): 42, ("B", "A"): 8})
    found = part(source, labels=labels)
    position = found.position["x"]
    assert (position.flip_rate.value, position.first_slot_bias.value) == pytest.approx((0.25, 0.17))
    assert position.p_value == pytest.approx(1.163555804595e-06)
    assert (position.averaged.first, position.averaged.second, position.averaged.draws) == (80, 70, 50)
    assert "shown first" in findings(found)["position_bias"]


def test_noise_flips_verdicts_without_being_a_bias():
    found = part(both_orders({("A", "A"): 80, ("B", "B"): 70, ("A", "B"): 26, ("B", "A"): 24}))
    assert found.position["x"].flip_rate.value == 0.25
    assert found.position["x"].first_slot_bias.low < 0
    assert "position_bias" not in findings(found)


def test_ties_and_missing_verdicts_are_counted_apart():
    source = both_orders({("A", "A"): 5, ("A", "B"): 2, ("tie", "B"): 3, ("A", "?"): 2})
    position = part(source, labels="A,B,tie").position["x"]
    assert (position.flip_rate.value, position.tie_in_one_order, position.missing) == (0.2, 3, 2)


def test_labels_written_as_comparisons_name_their_slots_and_their_tie():
    source = both_orders({("A>B", "A>B"): 4, ("A>B", "B>A"): 3, ("B>A", "A>B"): 1, ("A=B", "B>A"): 2})
    position = part(source).position["x"]
    assert (position.flip_rate.value, position.tie_in_one_order) == (0.4, 2)
    assert position.first_slot_bias.value == pytest.approx(0.2)


def test_labels_that_name_no_slot_give_flips_but_no_direction():
    position = part(both_orders({("old", "old"): 3, ("old", "new"): 1})).position["x"]
    assert position.flip_rate.value == 0.25
    assert position.first_slot_bias.value is None
    assert "swap" in position.first_slot_bias.reason


def test_averaging_the_orders_turns_a_flip_into_a_tie():
    source = both_orders({("A", "A"): 5, ("A", "B"): 2, ("tie", "B"): 1})
    assert part(source, labels="A,B,tie", average="orders").raters["x"].counts == {"A": 5, "B": 1, "tie": 2}


@pytest.mark.parametrize("swayed", [True, False])
def test_length_bias_is_what_the_human_label_does_not_explain(swayed):
    rng = np.random.default_rng(3)
    human = rng.integers(2, 5, 600)
    padded = rng.random(600) < 0.5
    # Better answers are longer for everyone; only the swayed judge also rewards padding.
    items = [{"item_id": f"i{i}", "answer": "x" * (100 * human[i] * (1 + padded[i]))} for i in range(600)]
    judge = human + (padded if swayed else rng.random(600) < 0.5)
    found = part(table(h=human.tolist(), judge=judge.tolist()), items=items)
    assert found.biases["judge"].length["answer"].effect.value == pytest.approx(float(swayed), abs=0.1)
    assert ("length_bias" in findings(found)) is swayed


@pytest.mark.parametrize(("errors_to_longer", "effect"), [(10, 0), (30, 0.4)])
def test_in_a_pair_length_bias_is_told_from_plain_noise(errors_to_longer, effect):
    """People mostly pick the shorter, so even an unbiased judge picks the longer more often than they do."""
    patterns = {}
    for right, wrong in ("AB", "BA"):
        patterns |= {(right, wrong, wrong): errors_to_longer, (right, right, wrong): 50 - errors_to_longer}
        patterns |= {(right, wrong, right): 2, (right, right, right): 8}
    human, judge, longer = columns(patterns)
    items = [
        {"item_id": f"i{i}", "answer_a": "x" * (300 if side == "A" else 200), "answer_b": "x" * 250}
        for i, side in enumerate(longer)
    ]
    (lean,) = part(table(h=human, judge=judge), items=items).biases["judge"].length.values()
    assert lean.effect.value == pytest.approx(effect, abs=1e-9)
    assert lean.picks_longer > lean.people_pick_longer == pytest.approx(1 / 6)


def test_self_preference_is_controlled_for_the_human_label():
    patterns = {(4, 5, "acme"): 60, (2, 3, "acme"): 10, (4, 4, "rival"): 10, (2, 2, "rival"): 60}
    human, judge, author = columns(patterns)
    dataset = load_sources(table({"author": author}, h=human, judge=judge), SourceOptions())
    design = replace(dataset.design, author="author")
    dataset = replace(dataset, design=design, judges={"judge": JudgeInfo(family="Acme")})
    found = build_report(dataset, Settings()).criteria["label"]
    assert found.biases["judge"].self_preference.effect.value == pytest.approx(1)
    assert "self_preference" in findings(found)
