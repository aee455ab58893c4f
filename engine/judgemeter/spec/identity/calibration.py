"""Reads the calibration record that a spec names."""

from typing import Any

import orjson

from judgemeter.errors import SpecError
from judgemeter.spec.load import read_text
from judgemeter.spec.model import Spec


def calibration_record(spec: Spec) -> dict[str, Any] | None:
    """Returns None if the file is not there: a spec may name its record before a gate has written it."""
    if spec.calibration is None or not (file := spec.locate(spec.calibration)).exists():
        return None
    try:
        record = orjson.loads(read_text(file))
    except orjson.JSONDecodeError:
        record = None
    if not isinstance(record, dict):
        raise SpecError(f"{file} is not a calibration record. Name the file that `gate` wrote.")
    return record
