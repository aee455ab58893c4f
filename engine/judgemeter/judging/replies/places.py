"""Finds where in a reply the judge wrote each label, which is where its probability is read."""

import re
from collections.abc import Iterator, Mapping

from judgemeter.judging.replies.extract import Fields, pattern_matches, without_thinking
from judgemeter.judging.replies.lenient_json import value_starts
from judgemeter.judging.replies.quotations import Graded, is_whole_reply
from judgemeter.judging.replies.statements import Mention
from judgemeter.spec.scale import Scale


class Places:
    def __init__(
        self, scales: Mapping[str, Scale], fields: Fields, patterns: Mapping[str, re.Pattern[str]]
    ) -> None:
        self._scales, self._fields, self._patterns = scales, fields, patterns

    def of(self, text: str, labels: Mapping[str, str], graded: Graded | None) -> dict[str, tuple[str, int]]:
        """Each label with the index at which the judge first gives it. A repeat only copies the first."""
        is_object = not self._patterns and self._fields.only_object(text)
        answer = text if is_object else without_thinking(text)
        if not (text.endswith(answer) or text.startswith(answer)):
            return {}
        shift = len(text) - len(answer) if text.endswith(answer) else 0
        found: dict[str, tuple[str, int]] = {}
        for name, value, place in self._values(answer, graded):
            if name in labels and self._scales[name].match(value) == labels[name]:
                found.setdefault(name, (labels[name], shift + place))
        return found

    def _values(self, text: str, graded: Graded | None) -> Iterator[tuple[str, str, int]]:
        if self._patterns:
            yield from self._matched(text, graded)
            return
        if len(self._scales) == 1:
            yield next(iter(self._scales)), text.strip().strip('"'), len(text) - len(text.lstrip(' \t\r\n"'))
        for mention in self._fields.own_mentions(text, graded):
            yield from self._in_mention(text, mention)

    def _matched(self, text: str, graded: Graded | None) -> Iterator[tuple[str, str, int]]:
        for name, pattern in self._patterns.items():
            mentions = list(pattern_matches(name, pattern, text))
            may_quote = graded and len(mentions) > 1 and not is_whole_reply(text, mentions)
            quoted = graded.quoted_matches(text, mentions, pattern) if graded and may_quote else []
            own = {one.start for one in mentions if one not in quoted}
            for match in pattern.finditer(text):
                if match.start() in own:
                    yield name, match[1], match.end(1) - len(match[1].lstrip())

    def _in_mention(self, text: str, mention: Mention) -> Iterator[tuple[str, str, int]]:
        if mention.form != "object":
            yield mention.values[0][0], str(mention.values[0][1]), mention.value_start
            return
        starts = value_starts(text, mention.start)
        for name, value in mention.values:
            if name.casefold() in starts:
                yield name, str(value), starts[name.casefold()]
