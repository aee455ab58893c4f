"""An item is judged only if its policy is in the register, at the version that the register gives."""

from collections.abc import Mapping
from datetime import date
from typing import Any, NamedTuple

from judgemeter.errors import SpecError
from judgemeter.spec.load import read_toml
from judgemeter.spec.model import Spec


class Evidence(NamedTuple):
    """An item's policy. If `review` is set, it says why the item goes to a person and gets no call."""

    review: str | None = None
    policy_id: str | None = None
    policy_version: str | None = None
    policy_owner: str | None = None


_NO_POLICY = Evidence()


def read_register(spec: Spec) -> dict[str, str]:
    """Each policy's current version, from the file that policy.register names."""
    if spec.policy is None:
        return {}
    file = spec.locate(spec.policy.register_path)
    register = read_toml(file)
    for name, version in register.items():
        if not isinstance(version, str | int | date):
            raise SpecError(f'{file}: {name} must have a version. Write lines like "POLICY.ID" = "1.10".')
    return {name: str(version).strip() for name, version in register.items()}


def intake(spec: Spec, register: Mapping[str, str], item: Mapping[str, Any]) -> Evidence:
    """Checks an item's policy. Its own fields override the spec, and a blank field counts as missing."""
    policy = spec.policy
    if policy is None:
        return _NO_POLICY
    given = (
        item.get("policy_id", policy.id),
        item.get("policy_version", policy.version),
        item.get("policy_owner", policy.owner),
    )
    name, version, owner = (None if cell is None else str(cell).strip() or None for cell in given)
    review = None
    if not (name and version and owner):
        review = "policy_evidence_missing"
    elif name not in register:
        review = "policy_unknown"
    elif register[name] != version:
        review = "policy_evidence_stale"
    return Evidence(review, name, version, owner)
