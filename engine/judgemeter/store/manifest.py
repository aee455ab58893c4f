"""The manifest: what a run directory holds, and under which spec. It holds no secret."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from judgemeter.errors import InputError
from judgemeter.spec.fingerprint import digest
from judgemeter.spec.scale import Scale
from judgemeter.tables.atomic import replacing
from judgemeter.tables.dataset import Design, JudgeInfo

FORMAT = 1
MANIFEST = "manifest.json"


class Slot(NamedTuple):
    """One of the calls that each item gets. Call number c is slot `c % slots` of item `c // slots`."""

    judge: str
    trial: int
    swapped: bool


@dataclass(frozen=True)
class Manifest:
    """Readers use the plain fields and not `spec`, so that a run opens whatever the spec's rules become."""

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

    def to_json(self) -> dict[str, Any]:
        return {"format": FORMAT, **asdict(self), "slots": [slot._asdict() for slot in self.slots]}

    def same_calls(self, other: "Manifest") -> bool:
        return (self.inputs, self.reader, digest(self.slots)) == (
            other.inputs,
            other.reader,
            digest(other.slots),
        )


def write_manifest(folder: Path, manifest: Manifest) -> None:
    with replacing(folder / MANIFEST) as draft:
        draft.write_bytes(orjson.dumps(manifest.to_json(), option=orjson.OPT_INDENT_2) + b"\n")


def read_manifest(folder: Path) -> Manifest:
    file = folder / MANIFEST
    if not file.is_file():
        raise InputError(f"{folder} is not a run directory: it has no {MANIFEST}. Give the --out of a run.")
    try:
        data = orjson.loads(file.read_bytes())
        if data["format"] > FORMAT:
            raise NewerFormatError(f"{file} has format {data['format']}, which is newer. Upgrade judgemeter.")
        return Manifest(
            spec=data["spec"],
            slots=[Slot(**slot) for slot in data["slots"]],
            scales={name: Scale(**_tupled(scale)) for name, scale in data["scales"].items()},
            extras=data["extras"],
            judges={name: JudgeInfo(**_tupled(judge)) for name, judge in data["judges"].items()},
            design=Design(**_tupled(data["design"])),
            reader=data["reader"],
            policy=data["policy"],
            record=data["record"],
            inputs=Path(data["inputs"]).name,
        )
    except (ValueError, KeyError, TypeError, AttributeError):
        raise damaged_inputs(file) from None


class NewerFormatError(InputError):
    """A later release wrote this run, so this one must neither read nor write it."""


def damaged_inputs(file: Path) -> InputError:
    return InputError(f"{file} is damaged or missing. `judgemeter run` writes it anew and keeps the replies.")


def _tupled(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: tuple(value) if isinstance(value, list) else value for name, value in fields.items()}
