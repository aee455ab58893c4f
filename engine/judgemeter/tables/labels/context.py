"""What the spec, the options and the runs say about a label file before it is read."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from judgemeter.spec.scale import Scale
from judgemeter.tables.cells import find_name

# The criterion of a file that names none.
DEFAULT_CRITERION = "label"


@dataclass(frozen=True)
class ReadContext:
    # The criteria of the spec and of the runs beside this file.
    scales: Mapping[str, Scale] = field(default_factory=dict)
    # The scale of `--labels`.
    scale: Scale | None = None
    people: tuple[str, ...] = ()
    all_people: bool = False
    # The raters that `--score` names, whether `--threshold` was given, and the judges of the spec.
    scorers: tuple[str, ...] = ()
    cuts_asked: bool = False
    judges: tuple[str, ...] = ()
    # The rater and, if stated, the criterion of each column that `--column` names.
    columns: Mapping[str, tuple[str, str | None]] = field(default_factory=dict)
    # What `--id`, `--rater-column`, `--label-column`, `--criterion-column` and `--worksheet` name.
    id_columns: tuple[str, ...] = ()
    rater_column: str | None = None
    label_columns: tuple[str, ...] = ()
    criterion_column: str | None = None
    worksheet: str | None = None
    # The id field of the spec's items.
    id_field: str | None = None
    # Columns that describe items, such as the stratum.
    metadata: tuple[str, ...] = ()

    @property
    def all_scales(self) -> list[Scale]:
        return [self.scale] if self.scale else list(self.scales.values())

    @property
    def has_range(self) -> bool:
        return any(scale.range for scale in self.scales.values())

    def id_among(self, names: Iterable[str]) -> str | None:
        """The one of `names` that is plainly the id."""
        return find_name(names, "item_id", self.id_field or "id", "id")
