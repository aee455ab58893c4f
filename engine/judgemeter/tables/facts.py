"""What was read and what was assumed. Code acts on these facts; the warnings for people derive from them."""

import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

from judgemeter.results.notice import Notice
from judgemeter.results.source import SourceSummary
from judgemeter.tables.cells import listed


class Fact(Protocol):
    def warnings(self) -> Iterator[Notice]: ...


def summary_row(place: str, word: str) -> Notice:
    remedy = "If it is an item, move it above another item."
    return Notice("summary_row", f'{place}: left out "{word}" as a summary row. {remedy}')


@dataclass(frozen=True)
class SourceReading:
    """How one source was read. A run and another tool's log have no columns of their own to name."""

    name: str
    # "judgemeter" for a run, another tool's name for its log, and None for a plain table.
    tool: str | None = None
    raters: tuple[str, ...] = ()
    criteria: tuple[str, ...] = ()
    # None in a plain table means that ids are row numbers.
    id_column: str | None = None
    rater_column: str | None = None
    criterion_column: str | None = None
    label_columns: tuple[str, ...] = ()
    other_columns: tuple[str, ...] = ()
    # The one of `other_columns` that holds each label's note or rationale.
    notes_column: str | None = None
    id_assumed: bool = False
    columns_assumed: bool = False
    # The place and the id of each row of totals that was left out.
    summary_rows: tuple[tuple[str, str], ...] = ()
    criteria_left_out: tuple[str, ...] = ()
    # The columns of an id in several parts, or those on which the file was joined to another.
    id_parts: tuple[str, ...] = ()
    # The rows of crowd work that were rejected.
    rejected_rows: int = 0
    layout: str | None = None
    # Its place among the sources, which tells apart two tables in memory that were read alike.
    position: int = 0

    def summary(self) -> SourceSummary:
        used = {*self.id_parts, self.notes_column}
        return SourceSummary(
            name=self.name,
            tool=self.tool,
            layout=self.layout,
            id=self.id_parts or ((self.id_column,) if self.id_column else ()),
            raters=self.raters,
            criteria=self.criteria,
            label_columns=self.label_columns,
            left_out=(*(c for c in self.other_columns if c not in used), *self.criteria_left_out),
            rows_left_out=self.rejected_rows + len(self.summary_rows),
        )

    def warnings(self) -> Iterator[Notice]:
        if self.id_assumed:
            ids = f'the column "{self.id_column}"' if self.id_column else "row numbers, from 1"
            yield Notice("id_assumed", f"{self.name} has no item_id column, so ids are {ids}.")
        if self.columns_assumed:
            role = "criteria" if self.rater_column else "labels"
            rest = f", and {listed(self.other_columns)} as item metadata" if self.other_columns else ""
            message = f"{self.name}: read {listed(self.label_columns)} as {role}{rest}."
            remedy = " If that is wrong, name each rater's column with --column COL=RATER:CRITERION."
            remedy += " For a column of scores, add --score COL." if self.other_columns else ""
            yield Notice("columns_assumed", message if self.rater_column else message + remedy)
        yield from (summary_row(place, item) for place, item in self.summary_rows)
        if names := listed(self.criteria_left_out):
            message = f"{self.name}: left out {names}, which the spec has no criterion for."
            yield Notice("criteria_left_out", message)


@dataclass(frozen=True)
class KindsAssumed:
    """Raters who count as LLMs only because nothing says what they are."""

    raters: tuple[str, ...]
    like_people: tuple[str, ...] = ()

    def warnings(self) -> Iterator[Notice]:
        message = f"Nothing says whether {listed(self.raters)} are people, so they count as LLMs."
        offer = shlex.join(word for name in self.like_people for word in ("--human", name))
        hint = f" Going by the names, add: {offer}" if offer else ""
        yield Notice("kind_assumed", f"{message} Mark each person with --human NAME.{hint}")


@dataclass(frozen=True)
class ScaleAssumed:
    """No scale was declared for a criterion, so one was inferred from its labels."""

    criterion: str
    labels: tuple[str, ...]
    order_assumed: bool
    read_as_missing: tuple[str, ...]
    words_among_numbers: tuple[str, ...]
    not_labels: tuple[str, ...] = ()

    def warnings(self) -> Iterator[Notice]:
        if self.not_labels:
            message = f"{self.criterion}: cells such as {listed(self.not_labels, 5)} count as unparseable."
            yield Notice("not_labels", f"{message} If they are labels, declare the scale with --labels.")
        if self.read_as_missing:
            message = f"{self.criterion}: read {listed(self.read_as_missing)} as no label."
            yield Notice("missing_assumed", f"{message} If it is a label, declare the scale with --labels.")
        if words := self.words_among_numbers:
            effect = "make the scale unordered" if words[0] in self.labels else "are counted as unparseable"
            message = f"{self.criterion}: words among the numbers ({listed(words, 5)}) {effect}."
            yield Notice("mixed_labels", f"{message} Declare the scale with --labels.")
        if self.order_assumed:
            yield Notice(
                "ordered_assumed",
                f"{self.criterion}: the labels are numbers ({listed(self.labels)}), so they are taken as "
                "ordered and kappa has quadratic weights. If they are only codes, pass --unordered.",
            )


@dataclass(frozen=True)
class ScoresAssumed:
    """Raters whose numbers are read as scores only because they are continuous."""

    file: str
    raters: tuple[str, ...]

    def warnings(self) -> Iterator[Notice]:
        yield Notice(
            "scores_assumed",
            f"{self.file}: the numbers of {listed(self.raters, 5)} are read as continuous scores. "
            "To make labels of them, give --threshold, or declare every step with --labels.",
        )


@dataclass(frozen=True)
class ItemsMissing:
    """The spec's items file was not found, so any design weights in it are lost."""

    path: str

    def warnings(self) -> Iterator[Notice]:
        yield Notice("items_missing", f"{self.path} is not there, so its text and metadata are left out.")


@dataclass(frozen=True)
class WeightsEdited:
    """Items whose weight or stratum no longer matches the sample's hash."""

    items: tuple[str, ...]

    def warnings(self) -> Iterator[Notice]:
        yield Notice(
            "sample_edited",
            f"The weight or stratum of {len(self.items):,} items ({listed(self.items, 5)}) was changed after "
            "the sample was drawn, so population figures may be wrong. Restore them from the sample file.",
        )


@dataclass(frozen=True)
class SampleCoverage:
    """How many of a sample's items the labels cover."""

    labelled: int
    drawn: int

    def warnings(self) -> Iterator[Notice]:
        found = f"The labels cover {self.labelled:,} items of a sample of {self.drawn:,}."
        if self.labelled > self.drawn:
            yield Notice("sample_edited", f"{found} Look for changed ids.")
        elif self.labelled < self.drawn:
            message = f"{found} Its weights hold only if the rest are missing at random."
            yield Notice("sample_incomplete", message)


@dataclass(frozen=True)
class RunOrigins:
    """Where a run's verdicts came from: an address, the hash of a function's file, or None if unknown."""

    run: str
    # The judge, the origin and the number of answers.
    counts: tuple[tuple[str, str | None, int], ...]

    def of(self, judge: str) -> dict[str | None, int]:
        return {origin: count for name, origin, count in self.counts if name == judge}

    def warnings(self) -> Iterator[Notice]:
        yield from ()


@dataclass(frozen=True)
class Stale:
    """An input has changed since the run. It keeps the gates on `judge`, or else all gates, from passing."""

    reason: str
    judge: str | None = None

    def warnings(self) -> Iterator[Notice]:
        yield from ()
