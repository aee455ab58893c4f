"""How one source was read."""

from dataclasses import dataclass, field

from judgemeter.results.wording import counted, listed


@dataclass(frozen=True, kw_only=True)
class SourceSummary:
    name: str = field(compare=False)  # A run gives an equal report wherever it is.
    # "judgemeter" for a run, another tool's name for its log, and None for a plain table.
    tool: str | None
    # How a file that is not one plain table was made into one, such as "each sheet is a rater".
    layout: str | None
    # The columns that identify an item. In a plain table, none means that rows are numbered.
    id: tuple[str, ...]
    raters: tuple[str, ...]
    criteria: tuple[str, ...]
    label_columns: tuple[str, ...]
    # The columns and criteria that gave no labels.
    left_out: tuple[str, ...]
    rows_left_out: int

    def __str__(self) -> str:
        origin = "a run" if self.tool == "judgemeter" else f"written by {self.tool}"
        left_out = [*[counted(self.rows_left_out, "row")] * bool(self.rows_left_out), *self.left_out]
        parts = {
            "items by": "" if self.tool else " and ".join(self.id) or "row number",
            "raters": listed(self.raters, 6),
            "criteria": listed(self.criteria, 6),
            "labels in": listed(self.label_columns, 6),
            "left out": listed(left_out, 8),
        }
        said = [f"{caption} {text}" for caption, text in parts.items() if text]
        said = [self.layout, *said] if self.layout else said
        return f"Read {self.name}: {'; '.join([origin, *said] if self.tool else said)}."
