"""Policy intake: an item is judged only under a policy that the register knows, at its current version."""

from collections.abc import Mapping
from datetime import date
from typing import Any, NamedTuple

from judgemeter.errors import SpecError
from judgemeter.spec.load import read_toml
from judgemeter.spec.model import Spec


class Evidence(NamedTuple):
    """`review` says why the item goes to a person and gets no call."""

    review: str | None = None
    policy_id: str | None = None
    policy_version: str | None = None
    policy_owner: str | None = None


def read_register(spec: Spec) -> dict[str, str]:
    """Each policy's current version. Nothing else decides what is current."""
    if spec.policy is None:
        return {}
    file = spec.locate(spec.policy.register_path)
    register = read_toml(file)
    for name, version in register.items():
        if not isinstance(version, str | int | date):
            raise SpecError(f'{file}: {name} has no plain version. Write lines like "POLICY.ID" = "1.10".')
    return {name: str(version).strip() for name, version in register.items()}


def intake(spec: Spec, register: Mapping[str, str], item: Mapping[str, Any]) -> Evidence:
    """An item's own column replaces the spec's value; a blank one is missing evidence, not a fall-back."""
    policy = spec.policy
    if policy is None:
        return Evidence()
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
