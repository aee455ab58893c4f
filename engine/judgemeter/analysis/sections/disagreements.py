"""The items on which people differ, a judge differs from people, or judges differ."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from judgemeter.analysis.panel.panel import ABSENT, Panel
from judgemeter.analysis.sections.examples import top_examples
from judgemeter.analysis.sections.section import Inputs, View, best_first, detailed_judges
from judgemeter.blocks.items import ExampleList, ExampleTable, example_blocks
from judgemeter.blocks.text import Block, Heading
from judgemeter.results.criterion import CriterionReport, Disagreements, Disputes
from judgemeter.results.wording import counted
from judgemeter.spec.scale import LabelCodes
from judgemeter_stats._arrays import label_counts

# With more judges than this, nearly every item is disputed and each takes many lines.
MOST_DISPUTING = 10
_ROWS_AT_ONCE = 1 << 15


def compute(inputs: Inputs) -> Disagreements | None:
    """Counts each kind of disagreement, and keeps the largest ones as examples."""
    panel, limit = inputs.panel, inputs.settings.examples
    among_people, judges = _with_people(panel.with_people, limit)
    found = Disagreements(among_people, judges or None, _among_judges(panel, limit))
    return None if found == Disagreements() else found


def _among_judges(panel: Panel, limit: int) -> Disputes | None:
    if len(panel.peers) < 2:
        return None
    votes = panel.votes(panel.peers)
    compared = int(((votes >= 0).sum(axis=1, dtype=np.int16) > 1).sum())
    width = dispute_width(panel, votes)
    said = panel.codes.only((*panel.humans, *panel.peers))
    return (
        Disputes(int((width > 0).sum()), compared, top_examples(panel, width, said, limit))
        if compared
        else None
    )


def _with_people(panel: Panel, limit: int) -> tuple[Disputes | None, dict[str, Disputes]]:
    if not panel.size:
        return None, {}
    people = panel.codes.only(panel.humans)
    among_people = None
    if doubles := int((panel.human_count > 1).sum()):
        width = mean_distance(panel, panel.human_codes)
        among_people = Disputes(int((width > 0).sum()), doubles, top_examples(panel, width, people, limit))
    judges = {}
    for judge in panel.judges:
        verdicts = panel.codes[judge]
        compared = (verdicts >= 0) & (panel.majority >= 0)
        differs = compared & (verdicts != panel.majority)
        width = distance_from_people(panel, verdicts)
        if compared.any():
            examples = top_examples(panel, width, people.with_arrays({judge: verdicts}), limit, judge)
            judges[judge] = Disputes(int(differs.sum()), int(compared.sum()), examples)
    return among_people, judges


def dispute_width(panel: Panel, votes: LabelCodes) -> NDArray[np.float64]:
    """The mean distance in each row of items x raters, or 0 if its scores are within the tolerance."""
    width = mean_distance(panel, votes)
    if panel.scale.tolerance is not None:
        # No tolerance covers a dispute about whether the question applies.
        unranked = (votes >= 0) & (panel.scale.ranks(votes) < 0)
        width *= ~panel.scale.within_tolerance(panel.scale.spread(votes)) | unranked.any(axis=1)
    return width


def mean_distance(panel: Panel, votes: LabelCodes) -> NDArray[np.float64]:
    """For each row of items x raters, the mean distance between two of its labels: 0 where all agree."""
    means = np.empty(len(votes))
    for start in range(0, len(votes), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        means[rows] = _mean_distance(panel.scale.distances, votes[rows])
    return means


def _mean_distance(distances: NDArray[np.float64], votes: LabelCodes) -> NDArray[np.float64]:
    given = (votes >= 0).sum(axis=1)
    if votes.shape[1] ** 2 <= 2 * len(distances):
        # ABSENT indexes the added last row and column, where the distance is 0.
        padded, columns = np.pad(distances, (0, 1)), votes.clip(min=ABSENT).T
        total = 2 * sum((padded[a, b] for a, b in combinations(columns, 2)), np.zeros(len(votes)))
    else:
        counts = label_counts(votes.clip(min=ABSENT), len(distances))
        total = np.einsum("ui,ui->u", counts @ distances, counts)
    return np.asarray(total / np.maximum(given * (given - 1), 1))


def distance_from_people(panel: Panel, verdicts: LabelCodes) -> NDArray[np.float64]:
    """0 unless a verdict differs from the majority, and largest where people agree on a distant label."""
    votes = panel.human_codes
    differs = (verdicts >= 0) & (panel.majority >= 0) & (verdicts != panel.majority)
    apart = panel.scale.distances[np.maximum(verdicts, 0)[:, None], votes] * (votes >= 0)
    return np.asarray(differs * apart.sum(axis=1) / (votes >= 0).sum(axis=1))


def blocks(part: CriterionReport, view: View) -> Iterator[Block]:
    found = part.disagreements
    if found is None:
        return
    if view.page:
        kinds = _kinds(found, best_first(part, list(found.judges or ())))
        if lists := [ExampleList(f"{title} {_share(d)}", d.count, d.examples) for title, d in kinds]:
            yield Heading("Disagreements", "largest disagreements first")
            yield ExampleTable(lists)
        return
    crowded = sum(rater.kind != "human" for rater in part.raters.values()) > MOST_DISPUTING
    if (found.judges or crowded) and not view.full:
        found = replace(found, among_judges=None)
    for title, disputes in _kinds(found, detailed_judges(part, list(found.judges or ()), view.full)):
        yield Heading(title, _share(disputes) + ("; the largest:" if disputes.examples else ""))
        yield from example_blocks(disputes.examples, view.full)


def _share(disputes: Disputes) -> str:
    return f"on {disputes.count:,} of {counted(disputes.n, 'item')}"


def _kinds(found: Disagreements, judges: Sequence[str]) -> list[tuple[str, Disputes]]:
    """The kinds of dispute that occur, each with its title. `judges` are compared with people."""
    kinds = [
        ("People differ", found.people),
        *((f"{judge} differs from people", (found.judges or {})[judge]) for judge in judges),
        ("Judges differ", found.among_judges),
    ]
    return [(title, disputes) for title, disputes in kinds if disputes is not None and disputes.count]
