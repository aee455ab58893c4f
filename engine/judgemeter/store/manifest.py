"""The manifest: what a run directory holds, and under which spec. It holds no secret."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import orjson

from judgemeter.errors import InputError
from judgemeter.spec.derive import Derivation
from judgemeter.spec.scale import Scale
from judgemeter.tables.dataset import Design, JudgeInfo
from judgemeter.tables.formats.atomic import replacing

T = TypeVar("T")

FORMAT = 1
MANIFEST = "manifest.json"


class Slot(NamedTuple):
    """One of the calls that each item gets. Call number c is slot `c % slots` of item `c // slots`."""

    judge: str
    trial: int
    swapped: bool


@dataclass(frozen=True)
class Manifest:
    """Readers use the other fields and not `spec`, so that old runs open even if spec validation changes."""

    spec: dict[str, Any]
    slots: list[Slot]
    scales: dict[str, Scale]
    extras: list[str]
    judges: dict[str, JudgeInfo]
    design: Design
    reader: str
    policy: dict[str, str | None] | None = None
    record: dict[str, Any] | None = None
    # The folder of the items, the calls' keys and the people's labels.
    inputs: str = ""
    # The files that the run was made from, relative to its directory.
    files: tuple[str, ...] = ()
    # Whether items were passed in place of the spec's file. None if that was not recorded.
    items_given: bool | None = None
    # For each judge, the origin of the replies that name none.
    first_origins: dict[str, str] | None = None
    # What `run --same-judge` said: the `judge`, its `model`, the origins it `was`, the one `now`, the `date`.
    same_judge: tuple[dict[str, Any], ...] = ()
    # How confidence is measured, for each judge that has one.
    confidence: dict[str, str] | None = None
    # The `reader` and `extras` of each judge for which they are not the run's.
    own_readers: dict[str, dict[str, Any]] | None = None
    # Each panel's `judges`, `min_confidence` and `fingerprints`.
    panels: dict[str, dict[str, Any]] | None = None
    # The criteria that are worked out from those of `scales`.
    derived: tuple[Derivation, ...] = ()

    def reader_of(self, judge: str) -> str:
        return str((self.own_readers or {}).get(judge, {}).get("reader", self.reader))

    def extras_of(self, judge: str) -> list[str]:
        """The judge's extra fields, in the order in which its replies hold them."""
        return list((self.own_readers or {}).get(judge, {}).get("extras", self.extras))

    def same_calls(self, other: "Manifest") -> bool:
        parts = ("inputs", "reader", "own_readers", "slots", "panels")
        return all(getattr(self, part) == getattr(other, part) for part in parts)


# The fields that are stored, so that a change to one of these classes cannot change the format unnoticed.
# A new field needs a default, which older manifests get. Raise FORMAT only if older releases would misread.
STORED_FIELDS: dict[type, tuple[str, ...]] = {
    Manifest: (
        "spec",
        "slots",
        "scales",
        "extras",
        "judges",
        "design",
        "reader",
        "policy",
        "record",
        "inputs",
        "files",
        "items_given",
        "first_origins",
        "same_judge",
        "own_readers",
        "confidence",
        "panels",
        "derived",
    ),
    Derivation: ("criterion", "expression", "scale", "parts"),
    Slot: ("judge", "trial", "swapped"),
    Scale: (
        "labels",
        "ordered",
        "weights",
        "flag",
        "tolerance",
        "not_applicable",
        "range",
        "threshold",
        "thresholds",
        "high",
        "people_score",
    ),
    JudgeInfo: (
        "model",
        "models_served",
        "rubric_version",
        "fingerprint",
        "fingerprints",
        "family",
        "fallback_for",
        "wording",
        "code",
        "same_code",
        "in_prompt",
        "errors_in_prompt",
    ),
    Design: ("stratum", "cluster", "sample_weight", "author", "sampled", "pair", "swaps"),
}


def _encode(value: object) -> dict[str, Any]:
    return {name: getattr(value, name) for name in STORED_FIELDS[type(value)]}


def _decode(kind: type[T], data: dict[str, Any], **decoded: Any) -> T:
    """Ignores unknown keys, which a later release may have added."""
    known = {name: value for name, value in data.items() if name in STORED_FIELDS[kind]}
    return kind(**{name: tuple(v) if isinstance(v, list) else v for name, v in known.items()} | decoded)


def write_manifest(folder: Path, manifest: Manifest) -> None:
    options = orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE | orjson.OPT_PASSTHROUGH_DATACLASS
    with replacing(folder / MANIFEST) as draft:
        draft.write_bytes(orjson.dumps({"format": FORMAT, **_encode(manifest)}, _encode, options))


def read_manifest(folder: Path) -> Manifest:
    file = folder / MANIFEST
    if not file.is_file():
        raise InputError(f"{folder} is not a run directory: it has no {MANIFEST}. Give the --out of a run.")
    try:
        data = orjson.loads(file.read_bytes())
        if data["format"] > FORMAT:
            raise NewerFormatError(f"{file} has format {data['format']}, which is newer. Upgrade judgemeter.")
        return _decode(
            Manifest,
            data,
            slots=[_decode(Slot, slot) for slot in data["slots"]],
            scales={name: _decode(Scale, scale) for name, scale in data["scales"].items()},
            extras=data["extras"],
            judges={name: _decode(JudgeInfo, judge) for name, judge in data["judges"].items()},
            design=_decode(Design, data["design"]),
            derived=tuple(
                _decode(Derivation, one, scale=_decode(Scale, one["scale"]))
                for one in data.get("derived", ())
            ),
            inputs=Path(data["inputs"]).name,
        )
    except (ValueError, KeyError, TypeError, AttributeError):
        raise damaged_inputs(file) from None


class NewerFormatError(InputError):
    """A later release wrote this run, so this one must neither read nor write it."""


def damaged_inputs(file: Path) -> InputError:
    return InputError(f"{file} is damaged or missing. `judgemeter run` rewrites it and keeps the replies.")
