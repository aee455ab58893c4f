"""Faults of the judges themselves, found before the items are read or anything is written."""

from judgemeter.judging.schema import reply_schema
from judgemeter.judging.user_code import UserFunction
from judgemeter.judging.verdict import Reader
from judgemeter.providers.batch.registry import batch_api
from judgemeter.providers.registry import endpoint
from judgemeter.spec.model import Spec


def check_judges(spec: Spec, *, batch: bool) -> None:
    for name, judge in spec.judges.items():
        Reader(spec, name)
        if judge.function:
            UserFunction(spec, f"judges.{name}.function", judge.function)
            continue
        wire = endpoint(spec, name, reply_schema(spec))
        if batch:
            batch_api(spec, name, wire)
