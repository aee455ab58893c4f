"""Finds the items that a judge's prompt contains: as an example, or pasted into its fixed text."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from judgemeter.judging.examples import LabelledExample
from judgemeter.judging.parts import Prompt
from judgemeter.judging.prompt import Item, Prompter
from judgemeter.judging.template_fields import FieldPath
from judgemeter.spec.model import Spec
from judgemeter.tables.cells import cell_text
from judgemeter.tables.schema import SAMPLE_FIELDS

# Short text occurs in a prompt by chance. These are the fewest characters that count as pasted: for all the
# fields that the judge sees, for those if no other item has them, and for one field that no other item has.
_WHOLE, _WHOLE_AND_UNIQUE, _UNIQUE_FIELD = 20, 8, 30
_HEAD = 7
# The fixed text of prompts that the user's code builds is what this many of them share.
_PROMPTS_COMPARED = 16


class Exposure:
    """Sees every item of a run, and then says which of them one prompt contains."""

    def __init__(self, spec: Spec, prompter: Prompter | None, examples: Sequence[LabelledExample]) -> None:
        """A function judge has no `prompter`, but may have been given examples."""
        self._not_content = {"item_id", "id", spec.items.id, *SAMPLE_FIELDS}
        paths = prompter.shown_paths if prompter else None
        self._paths = None if paths is None else [p for p in paths if p[0] not in self._not_content]
        self._text = ""
        self._search_in(prompter.fixed_texts if prompter else [])
        self._first_prompts: list[list[str]] = []
        self._has_shared_lines = False
        self._ids = {example.item_id for example in examples}
        self.errors = tuple(one.item_id for one in examples if one.was_error and one.item_id)
        # Where any field may be shown, an item is compared on the fields that the example has.
        self._contents: dict[tuple[FieldPath, ...], set[tuple[str, ...]]] = {}
        for example in examples:
            own = tuple(self._paths_of(example.item))
            if content := _content(example.item, own):
                self._contents.setdefault(own, set()).add(content)
        self._found: dict[str, None] = {}
        self._holders: dict[tuple[str, ...], list[str]] = {}

    def add_prompt(self, prompt: Prompt) -> None:
        """Takes a prompt that no template made. The lines that the first ones share are their fixed text."""
        if len(self._first_prompts) < _PROMPTS_COMPARED:
            texts = (text for _, part in prompt for text in _texts(part))
            self._first_prompts.append([line for text in texts for line in text.splitlines()])

    def see(self, ids: Sequence[str], items: Sequence[Item]) -> None:
        if len(self._first_prompts) > 1 and not self._has_shared_lines:
            first, *others = self._first_prompts
            shared = set(first).intersection(*others)
            self._search_in([line for line in first if line in shared])
            self._has_shared_lines = True
        for item_id, item in zip(ids, items, strict=True):
            if self._ids and (item_id in self._ids or self._is_example(item)):
                self._found[item_id] = None
            # Nearly every item ends here, at the cost of one look-up for each field.
            for path in self._paths_of(item):
                value = item.get(path[0])
                if (
                    self._may_hold(value)
                    if type(value) is str
                    else any(map(self._may_hold, _texts(_at(item, path))))
                ):
                    self._look_for(item_id, item)
                    break

    def _may_hold(self, text: str) -> bool:
        return " ".join(text[:24].casefold().split())[:_HEAD] in self._heads

    def _search_in(self, texts: Sequence[str]) -> None:
        self._text += " " + _searchable(texts)
        self._heads = {self._text[at : at + _HEAD] for at in range(len(self._text) - _HEAD + 1)}

    @property
    def items(self) -> tuple[str, ...]:
        unique = [holders[0] for holders in self._holders.values() if len(set(holders)) == 1]
        return tuple(dict.fromkeys([*self._found, *unique]))

    def _is_example(self, item: Item) -> bool:
        return any(_content(item, paths) in contents for paths, contents in self._contents.items())

    def _paths_of(self, item: Item) -> Sequence[FieldPath]:
        if self._paths is not None:
            return self._paths
        return [(name,) for name in item if name not in self._not_content]

    def _look_for(self, item_id: str, item: Item) -> None:
        fields = (text for path in self._paths_of(item) for text in _texts(_at(item, path)))
        texts = [text.rstrip(".!?") for text in map(_plain, fields) if text]
        found = [text for text in texts if text in self._text and _has_whole(self._text, text)]
        marks: list[tuple[str, ...]] = [(text,) for text in found if len(text) >= _UNIQUE_FIELD]
        if len(found) == len(texts):
            size = sum(map(len, found))
            if size >= _WHOLE and self._paths is not None:
                self._found[item_id] = None
            elif size >= _WHOLE_AND_UNIQUE and any(" " in text for text in found):
                marks.append(tuple(found))
        for mark in marks:
            self._holders.setdefault(mark, []).append(item_id)


def _plain(text: str) -> str:
    return " ".join(text.casefold().split())


def _searchable(texts: Sequence[str]) -> str:
    """The text as it stands, and also without the escapes of JSON and the marks of a quoted block."""
    text = "\n".join(texts)
    bare = re.sub(r"\\[nrt]|^[ \t]*>", " ", text, flags=re.MULTILINE).replace('\\"', '"')
    return _plain(text if bare == text else f"{text}\n{bare}")


def _has_whole(text: str, part: str) -> bool:
    return re.search(rf"(?<![a-z0-9]){re.escape(part)}(?![a-z0-9])", text) is not None


def _at(value: Any, path: FieldPath) -> Any:
    for key in path:
        if not isinstance(value, dict):
            break
        value = value.get(key)
    return value


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from (
            text for key, inner in value.items() if key not in ("role", "type") for text in _texts(inner)
        )
    elif isinstance(value, list | tuple):
        yield from (text for inner in value for text in _texts(inner))
    elif value is not None:
        yield cell_text(value)


def _content(item: Item, paths: Sequence[FieldPath]) -> tuple[str, ...]:
    """Sorted, so that a pair in the other order is the same item."""
    return tuple(sorted(filter(None, (_plain(text) for path in paths for text in _texts(_at(item, path))))))
