"""The label table: one row for each item, rater, criterion, trial and order."""

import pyarrow as pa

OUTCOMES = ("ok", "unparseable", "refused", "truncated", "failed", "human_review")

# The `detail` of a `failed` call that a run has not sent: no fault of the judge.
UNSENT = "not asked yet"

KEY_COLUMNS = ("item_id", "rater", "criterion", "trial", "order")
POLICY_COLUMNS = ("policy_id", "policy_version", "policy_owner")

# `label` is null unless `outcome` is "ok". A table may carry further columns, such as `rationale`.
LABEL_SCHEMA = pa.schema(
    [
        ("item_id", pa.string()),
        ("rater", pa.string()),
        ("criterion", pa.string()),
        ("rater_kind", pa.string()),
        ("trial", pa.int32()),
        ("order", pa.string()),
        ("label", pa.string()),
        ("outcome", pa.string()),
    ]
)
