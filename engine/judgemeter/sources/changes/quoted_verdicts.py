"""Finds stored verdicts that an earlier release took from text which the judge only quoted."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from judgemeter.judging.parts import Prompt
from judgemeter.judging.replies.extract import Fields, UnreadableError, find_by_patterns
from judgemeter.judging.replies.quotations import Graded
from judgemeter.judging.replies.schema import extra_fields
from judgemeter.judging.replies.verdict import reader_fingerprint
from judgemeter.sources.changes.versions import shown_fields
from judgemeter.spec.resolved import ResolvedJudge
from judgemeter.store.label_rows import StoredRun
from judgemeter.store.replies import positions_of

_AT_ONCE = 20_000


def items_with_quoted_verdicts(judge: ResolvedJudge, folder: Path) -> list[str]:
    """The items whose stored verdict `run` would no longer count as the judge's own. Imports no user code."""
    spec, run = judge.spec, StoredRun(folder)
    reading, shown = _Reading(judge), {path[0] for path in shown_fields(spec) or ()}
    found = []
    for rows in _earlier_verdicts(judge, run):
        if suspects := [row for row in rows if not reading.is_clean(row["reply"])]:
            items = {item["item_id"]: item for item in run.inputs.items([row["item_id"] for row in suspects])}
            for row in suspects:
                item = {k: v for k, v in items[row["item_id"]].items() if k in shown or not shown}
                if reading.rests_on_quotation(row["reply"], _graded(item, judge.rubric.messages_column)):
                    found.append(row["item_id"])
    return list(dict.fromkeys(found))


def _earlier_verdicts(judge: ResolvedJudge, run: StoredRun) -> Iterator[list[dict[str, Any]]]:
    """The judge's replies that have a label and were not read by today's reader, in parts."""
    own = positions_of(judge.name, run.manifest.slots, run.positions)
    today = reader_fingerprint(judge.spec, judge.rubric)
    own = own[run.replies.texts("reader", own).where(lambda reader: reader not in ("", today))]
    for start in range(0, len(own), _AT_ONCE):
        rows = run.replies.take(own[start : start + _AT_ONCE], ["item_id", "reply", "labels"]).to_pylist()
        yield [row for row in rows if row["reply"] and any(row["labels"] or ())]


def _graded(item: Mapping[str, Any], messages_column: str | None) -> Graded:
    """The prompt is not stored, so the fields that it shows stand in for it."""
    prompt: Prompt = [("user", dict(item))]
    if messages_column and isinstance(messages := item.get(messages_column), list):
        prompt = [(message.get("role", "user"), message) for message in messages if isinstance(message, dict)]
    return Graded(item, prompt, messages_column is not None)


class _Reading:
    def __init__(self, judge: ResolvedJudge) -> None:
        spec = judge.spec
        self._scored = list(spec.criteria)
        self._fields = Fields(spec.scales, ["rationale", *extra_fields(spec, judge.rubric)])
        self._patterns = {name: re.compile(c.pattern) for name, c in spec.criteria.items() if c.pattern}

    def is_clean(self, reply: str) -> bool:
        """Whether the reply is exactly the JSON object that was asked for, which is never a quotation."""
        return not self._patterns and self._fields.clean(reply) is not None

    def rests_on_quotation(self, reply: str, graded: Graded) -> bool:
        return self._values(reply, graded) != self._values(reply, None)

    def _values(self, reply: str, graded: Graded | None) -> set[tuple[str, str]]:
        try:
            if self._patterns:
                found = find_by_patterns(self._patterns, reply, graded)
            else:
                found = self._fields.find(reply, graded)
        except UnreadableError:
            return set()
        return {(name, str(value).casefold()) for name in self._scored for value in found.get(name, ())}
