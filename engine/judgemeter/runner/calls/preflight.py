"""Checks that every judge can be set up, before the items are read or anything is written."""

from judgemeter.judging.replies.schema import reply_schema
from judgemeter.judging.replies.verdict import Reader
from judgemeter.judging.user_code import UserFunction
from judgemeter.providers.registry import batch_api, endpoint
from judgemeter.spec.model import Spec
from judgemeter.spec.resolved import resolve_judges


def check_judges(spec: Spec, *, batch: bool) -> None:
    """Builds what each judge needs and discards it, so that a mistake in the spec is raised now."""
    for judge in resolve_judges(spec):
        Reader(judge)
        if judge.settings.function:
            UserFunction(spec, f"judges.{judge.name}.function", judge.settings.function)
            continue
        wire = endpoint(judge, reply_schema(judge))
        if function := judge.provider.key_function:
            UserFunction(spec, f"providers.{judge.settings.provider}.key_function", function)
        if batch:
            batch_api(judge, wire)
