"""The options that say how to read sources, each written once for Python and for the command line.

A verb or a command takes a group of them as `**options: Unpack[Group]`. An option that is left out, or is
None, is not set. `--help` imports this module, so it must import nothing slow.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypedDict

if TYPE_CHECKING:
    from judgemeter.spec.load import SpecLike


@dataclass(frozen=True)
class Option:
    """How the command line takes an option, and the help that both it and Python show."""

    # The type of its value on the command line. A list makes the option repeatable.
    parsed_as: Any
    metavar: str | None
    help: str
    # The flag that sets a boolean option to False.
    opposite: str | None = None


class FileOptions(TypedDict, total=False):
    """The options of everything that reads sources. A new option usually belongs here."""

    human: Annotated[Sequence[str] | str | None, Option(list[str], "NAME", "A rater who is a person.")]
    score: Annotated[
        Sequence[str] | str | None, Option(list[str], "RATER", "A rater whose numbers are continuous scores.")
    ]
    column: Annotated[
        Sequence[str] | Mapping[str, str] | str | None,
        Option(list[str], "COL=RATER:CRITERION", "A rater's column in a wide file."),
    ]
    id: Annotated[
        Sequence[str] | str | None,
        Option(list[str], "COL", "The column of item ids, or one part of an id in several parts."),
    ]
    rater_column: Annotated[str | None, Option(str, "COL", "The column that names each row's rater.")]
    label_column: Annotated[
        Sequence[str] | str | None,
        Option(list[str], "COL", "The column of labels. If there are several, each is a criterion."),
    ]
    criterion_column: Annotated[str | None, Option(str, "COL", "The column that names each row's criterion.")]
    worksheet: Annotated[str | None, Option(str, "NAME", "The sheet of a workbook to read.")]
    items: Annotated[Any, Option(Path, "FILE", "An items file to join, for its metadata and text.")]


class ScaleOptions(FileOptions, total=False):
    """Adds the scale. `gate` takes none of these, because its spec alone sets the rule."""

    spec: Annotated[
        "SpecLike | None", Option(Path, "SPEC", "Take scales, design, items and people from this spec.")
    ]
    labels: Annotated[Sequence[Any] | str | None, Option(str, "A,B,C", "The labels of the scale, in order.")]
    ordered: Annotated[
        bool | None,
        Option(bool, None, "Whether the scale is ordered. Default: numbers are, words are not.", "unordered"),
    ]
    flag: Annotated[
        Sequence[Any] | str | None, Option(list[str], "LABEL", "A label that counts as a defect.")
    ]
    threshold: Annotated[
        float | Sequence[float | str] | Mapping[str, Any] | str | None,
        Option(list[str], "X", "A score at or above it is the high label. Also X,Y or RATER=X."),
    ]


class CompareOptions(ScaleOptions, total=False):
    cluster: Annotated[str | None, Option(str, "COLUMN", "Intervals resample whole values of this column.")]
    sample_weight: Annotated[
        str | None, Option(str, "COLUMN", "The column of design weights. Default: sample_weight, if present.")
    ]


class GateOptions(FileOptions, total=False):
    sampled: Annotated[
        str | None,
        Option(str, "HOW", "How people's items were drawn: random, stratified, by_human_label or by_hand."),
    ]


class SourceOptions(CompareOptions, GateOptions, total=False):
    """Every option."""

    stratum: Annotated[str | None, Option(str, "COLUMN", "Also give figures for each value of this column.")]


def as_list(value: Any) -> list[Any]:
    """Turn an argument that may be None, one value or several into a list."""
    if value is None:
        return []
    return [value] if isinstance(value, str | int | float) else list(value)


def options_in(group: type) -> dict[str, Option]:
    return {name: hint.__metadata__[0] for name, hint in group.__annotations__.items()}
