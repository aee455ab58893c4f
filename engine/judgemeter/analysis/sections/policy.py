"""Counts the items that the policy sent to human review, and the quotes that are not in their item."""

from collections import Counter

import pyarrow as pa
import pyarrow.compute as pc

from judgemeter.results.report import PolicyReport, Quotes
from judgemeter.tables.dataset import Dataset
from judgemeter.tables.items.sample_hash import held_out_ids
from judgemeter.tables.schema import LOW_CONFIDENCE

_LISTED_IDS = 20


def policy_report(dataset: Dataset) -> PolicyReport | None:
    """The policy, and how many items went to human review for each reason."""
    labels = dataset.labels
    held = labels.filter(pc.equal(labels["outcome"], "human_review"))
    if "detail" in held.column_names:
        held = held.filter(pc.not_equal(held["detail"].fill_null(""), LOW_CONFIDENCE))
    if dataset.policy is None and not held.num_rows:
        return None
    ids = held["item_id"].to_pylist()
    details = held["detail"].to_pylist() if "detail" in held.column_names else [None] * len(ids)
    reasons = Counter(detail or "not stated" for detail in dict(zip(ids, details, strict=True)).values())
    policy = dataset.policy or {}
    return PolicyReport(
        policy.get("id"), policy.get("version"), policy.get("owner"), policy.get("eval_suite"), dict(reasons)
    )


def quote_checks(dataset: Dataset) -> dict[str, Quotes]:
    """For each judge, counts the items with a quote, and those whose quote is not in the item."""
    if "quote_found" not in dataset.labels.column_names:
        return {}
    rows = dataset.labels.select(["item_id", "rater", "quote_found"]).drop_null()
    checks = {}
    for judge in pc.unique(rows["rater"]).to_pylist():
        own = rows.filter(pc.equal(rows["rater"], judge))
        unverified = pc.unique(own["item_id"].filter(pc.invert(own["quote_found"].cast(pa.bool_()))))
        listable = unverified.filter(pc.invert(pc.is_in(unverified, held_out_ids(dataset.items))))
        checked = pc.count_distinct(own["item_id"]).as_py()
        checks[judge] = Quotes(checked, len(unverified), tuple(listable[:_LISTED_IDS].to_pylist()))
    return checks
