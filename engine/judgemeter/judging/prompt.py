"""Builds the prompt that a rubric makes of an item."""

from pathlib import Path
from typing import Any

import orjson

from judgemeter.errors import InputError, SpecError, did_you_mean
from judgemeter.judging.examples import read_examples
from judgemeter.judging.parts import Message, Prompt
from judgemeter.judging.rich.images import Image, ImageFinder
from judgemeter.judging.template import rubric_templates
from judgemeter.judging.template_fields import FieldPath
from judgemeter.judging.user_code import USER_FAULTS, UserFunction, describe
from judgemeter.spec.load import prompt_template
from judgemeter.spec.model import Spec
from judgemeter.spec.rubric import Rubric
from judgemeter.tables.cells import cell_text

Item = dict[str, Any]

_SYSTEM_ROLES = ("system", "developer")


class Prompter:
    """Builds prompts from the rubric's template, the user's function or a field of ready messages."""

    def __init__(self, spec: Spec, rubric: Rubric, items: Path | None = None) -> None:
        """`items` is the items file, where it is not the spec's. Images are looked for beside it."""
        self.rubric = rubric
        self._system, self._template = rubric_templates(spec, rubric)
        if self._system and self._system.shows_images:
            raise SpecError(
                f"{spec.place}: rubric.system shows an image, which providers take only in the user's "
                "message. Move it to rubric.prompt."
            )
        self._finder = ImageFinder(spec, items) if self._template and self._template.shows_images else None
        self.may_show_images = self._finder is not None or self._template is None
        self._function = None
        if rubric.prompt_function:
            self._function = UserFunction(spec, "rubric.prompt_function", rubric.prompt_function)
        if not (self._template or self._function or rubric.messages_column):
            raise SpecError(
                f"{spec.place}: [rubric] needs prompt, prompt_file, prompt_function or messages_column."
            )
        self.variables = {name for one in (self._template, self._system) if one for name in one.variables}
        paths = [path for one in (self._template, self._system) if one for path in one.fields]
        shown = (self.variables | {path[0] for path in paths}) - ({"policy"} if spec.policy else set())
        self.ignores_item = self._template is not None and not shown
        self.has_template = self._template is not None
        # The fields that the judge is shown, or None where it may be shown any.
        self.shown_paths: list[FieldPath] | None = None
        if rubric.messages_column:
            self.shown_paths = [(rubric.messages_column,)]
        elif self._template and not any(path in (("item",), ("item", "items")) for path in paths):
            self.shown_paths = [path for path in dict.fromkeys(paths) if path[0] in shown]
        described = [criterion.description for criterion in spec.criteria.values()]
        fixed = [
            rubric.system,
            prompt_template(spec, rubric),
            spec.policy.unacceptable if spec.policy else None,
        ]
        self.fixed_texts = [text for text in (*fixed, *described) if text]
        self.examples = read_examples(spec, rubric, shown)
        self._shown_examples: list[str | Image] = []
        self.example_images: list[Image] = []
        # Set once an item's messages have brought a system message that takes the place of the rubric's.
        self.dropped_system = False
        # A judge must be told the policy, so it is added where no template shows it.
        self._policy: Prompt = []
        if "policy" not in self.variables and spec.policy and spec.policy.unacceptable:
            self._policy = [("system", f"Unacceptable under the policy: {spec.policy.unacceptable}")]

    async def prompt(self, item: Item) -> Prompt:
        """Raises InputError if the item does not fit the rubric. The caller adds the item's place."""
        parts = await self._without_examples(item)
        if not self.examples:
            return parts
        if not self._shown_examples:
            self._shown_examples = await self._show_examples()
            self.example_images = [piece for piece in self._shown_examples if isinstance(piece, Image)]
        # Examples end the system message, which every item shares and a provider can cache.
        at = next((at for at, (role, _) in enumerate(parts) if role not in _SYSTEM_ROLES), len(parts))
        last = parts[at - 1][1] if at else ""
        takes_text = isinstance(last, str) or (
            isinstance(last, dict) and isinstance(last.get("content"), str)
        )
        role = (parts[at - 1][0] if at else "system") if takes_text and not self.example_images else "user"
        return [*parts[:at], *((role, piece) for piece in self._shown_examples), *parts[at:]]

    async def _show_examples(self) -> list[str | Image]:
        pieces: list[str | Image] = []
        text = "Here are some examples, each with the label that people gave it."
        # A system message that is the same for every item is not repeated in each example.
        repeats_system = bool(self._system and self._system.variables - {"policy"})
        for example in self.examples:
            try:
                parts = await self._without_examples(example.item)
            except InputError as error:
                raise SpecError(f"{example.place}: this example cannot be shown: {error}") from None
            own = [
                p for p in parts if p not in self._policy and (repeats_system or p[0] not in _SYSTEM_ROLES)
            ]
            with_role = len({role for role, _ in own} if self._finder else own) > 1
            text += "\n\n<example>\n"
            for place, (role, content) in enumerate(own):
                text += "\n\n" if place else ""
                if isinstance(content, Image):
                    pieces += [text, content] if text.strip() else [content]
                    text = ""
                else:
                    text += _part_text(role, content, with_role=with_role)
            text += f"\n\n{example.answer}\n</example>"
        return [*pieces, text]

    async def _without_examples(self, item: Item) -> Prompt:
        parts: Prompt
        if self._template and self._finder:
            parts = [*self._policy, *(("user", piece) for piece in self._template.pieces(item, self._finder))]
        elif self._template:
            parts = [*self._policy, ("user", self._template.render(item))]
        else:
            column = self.rubric.messages_column or ""
            parts = (
                await _from_function(item, self._function) if self._function else _from_column(item, column)
            )
            if parts[0][0] in _SYSTEM_ROLES:
                self.dropped_system |= self._system is not None
                return parts
        return [("system", self._system.render(item)), *parts] if self._system else parts


def _part_text(role: str, content: str | Message, *, with_role: bool) -> str:
    text = content if isinstance(content, str) else cell_text(content.get("content") or content)
    return f"[{role}]\n{text}" if with_role else text


def swap_fields(item: Item, pair: list[str]) -> Item:
    first, second = (_field(item, name, "rubric.pair") for name in pair)
    return item | {pair[0]: second, pair[1]: first}


def _field(item: Item, name: str, key: str) -> Any:
    if name not in item:
        raise InputError(f'the item has no field "{name}", which {key} names.{did_you_mean(name, item)}')
    return item[name]


async def _from_function(item: Item, function: UserFunction) -> Prompt:
    try:
        built = await function(dict(item))
    except USER_FAULTS as error:
        raise InputError(
            f"rubric.prompt_function raised {describe(error)}. Correct the function or the item."
        ) from None
    return [("user", built)] if isinstance(built, str) else _ready_messages(built, "prompt_function")


def _from_column(item: Item, column: str) -> Prompt:
    value = _field(item, column, "rubric.messages_column")
    try:
        return _ready_messages(orjson.loads(value) if isinstance(value, str) else value, "messages_column")
    except orjson.JSONDecodeError:
        raise InputError(f'the field "{column}" is not JSON. It must hold a list of messages.') from None


def _ready_messages(messages: Any, key: str) -> Prompt:
    if isinstance(messages, list | tuple) and messages and all(map(_is_message, messages)):
        return [(message["role"], message) for message in messages]
    raise InputError(f'rubric.{key} must give a list of messages like {{"role": "user", "content": "..."}}.')


def _is_message(message: Any) -> bool:
    if not isinstance(message, dict) or not isinstance(message.get("role"), str):
        return False
    return isinstance(message.get("content"), str | list) or bool(message.get("tool_calls"))
