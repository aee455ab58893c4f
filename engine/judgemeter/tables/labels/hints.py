"""What is known before a label file is read."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from judgemeter.spec.scale import Scale

# The criterion of a file that names none.
DEFAULT_CRITERION = "label"


@dataclass(frozen=True)
class Hints:
    # The criteria of the spec and of the runs beside this file.
    scales: Mapping[str, Scale] = field(default_factory=dict)
    # The scale of `--labels`.
    scale: Scale | None = None
    people: tuple[str, ...] = ()
    all_people: bool = False
    # From a column to its rater and, if stated, its criterion.
    columns: Mapping[str, tuple[str, str | None]] = field(default_factory=dict)
    id_field: str | None = None
    # Columns that describe items, such as the stratum.
    metadata: tuple[str, ...] = ()

    @property
    def all_scales(self) -> list[Scale]:
        return [self.scale] if self.scale else list(self.scales.values())
