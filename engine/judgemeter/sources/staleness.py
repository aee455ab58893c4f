"""Checks stored evidence against the spec's files as they are now."""

import pyarrow as pa

from judgemeter.judging.policy import intake, read_register
from judgemeter.spec.model import Spec
from judgemeter.tables.schema import POLICY_COLUMNS


def policy_doubts(spec: Spec, items: pa.Table) -> list[str]:
    """A sentence for each way in which the items' policy evidence fails against today's register."""
    if spec.policy is None:
        return []
    register, where = read_register(spec), spec.policy.register_path
    fields = [name for name in POLICY_COLUMNS if name in items.column_names]
    rows = items.group_by(fields).aggregate([]).to_pylist() if fields else [{}]
    stated = [{name: cell for name, cell in row.items() if cell is not None} for row in rows]
    if spec.policy.id and spec.policy.version and spec.policy.owner:
        stated.insert(0, {})
    doubts = {}
    for review, name, version, _ in (intake(spec, register, item) for item in stated):
        if review == "policy_evidence_stale":
            said = f'{name} is at "{version}" here, and {where} now says "{register[name or ""]}"'
            doubts[review] = f"The policy evidence is stale: {said}. Bring it up to date and run again."
        elif review == "policy_unknown":
            doubts[review] = f"The policy {name} is not in {where}. Have its owner register it."
        elif review:
            doubts[review] = "Policy evidence is missing: every item needs a policy id, version and owner."
    return list(doubts.values())
