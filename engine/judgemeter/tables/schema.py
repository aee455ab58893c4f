"""The label table: one row for each item, rater, criterion, trial and order."""

import pyarrow as pa

OUTCOMES = ("ok", "unparseable", "refused", "truncated", "failed", "human_review", "split")

# The outcome, in an export, of an item that the judge's prompt contains. Reading removes those rows.
IN_PROMPT = "in_prompt"

# The `detail` of a `failed` call that a run has not sent yet, which is not the judge's fault.
UNSENT = "not asked yet"

# The `detail` of a `human_review` item that no judge of a cascade was sure of.
LOW_CONFIDENCE = "low_confidence"
# An export's column that marks the rows of a panel, and of a judge that saw only a cascade's hard items.
RATER_ROLE, PANEL, HARD_ITEMS = "rater_role", "panel", "hard_items"

KEY_COLUMNS = ("item_id", "rater", "criterion", "trial", "order")
POLICY_COLUMNS = ("policy_id", "policy_version", "policy_owner")
REASON_COLUMNS = ("rationale", "notes", "note", "reason", "reasoning", "explanation", "comment", "comments")
# In a long label file, these columns describe one label and not the item.
PER_CALL = {*REASON_COLUMNS, "detail", "model_served", "confidence", "quote", "quote_found"}
PER_CALL |= {*POLICY_COLUMNS, RATER_ROLE, "label_choices", "score_threshold"}

# The columns that `sample` adds to its items. A label file packs all three into SAMPLE_KEY.
WEIGHT, STRATUM, SAMPLE_HASH = SAMPLE_COLUMNS = ("sample_weight", "sample_stratum", "sample_hash")
SAMPLE_KEY = "sample_key"
# A sample with a held-out part has one more column, which is packed with the others.
PART, HELD_OUT, DEVELOPMENT = "sample_part", "held_out", "development"
SAMPLE_FIELDS = (*SAMPLE_COLUMNS, PART)

# What is known of each entry of a checklist: its item's id, its points, and its item's number of entries.
CHECKLIST_COLUMNS = ("checklist_item", "checklist_points", "checklist_size")
CHECKLIST_ITEM, CHECKLIST_POINTS, CHECKLIST_SIZE = CHECKLIST_COLUMNS
# An export keeps the spec's `items.cluster` under this name, so that it is known without the spec.
CHECKLIST_CLUSTER = "checklist_cluster"

# What an export of errors adds to each item. The item's own field of such a name gets the prefix.
ERROR_COLUMNS = ("criterion", "label", "note", "judge", "judge_label", "judge_rationale")
OWN_FIELD = "item."

# Optional float columns: a continuous score, and how sure the rater is of its label, from 0 to 1.
SCORE, CONFIDENCE = "score", "confidence"
# An export has this column beside its scores. It tells them from an extra field that is called "score".
SCORE_THRESHOLD = "score_threshold"

# `label` is null unless `outcome` is "ok", and also for a score that no threshold cuts.
# A table may carry further columns, such as `rationale`.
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
