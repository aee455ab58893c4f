"""Builds the prompt that a rubric makes of an item."""

from typing import Any

import orjson

from judgemeter.errors import InputError, SpecError, did_you_mean
from judgemeter.judging.parts import Prompt
from judgemeter.judging.template import rubric_templates
from judgemeter.judging.user_code import USER_FAULTS, UserFunction, describe
from judgemeter.spec.model import Spec
from judgemeter.spec.rubric import Rubric

Item = dict[str, Any]


class Prompter:
    """Builds prompts from the rubric's template, the user's function or a field of ready messages."""

    def __init__(self, spec: Spec, rubric: Rubric) -> None:
        self.rubric = rubric
        self._system, self._template = rubric_templates(spec, rubric)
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
        # Set once an item's messages have brought a system message that takes the place of the rubric's.
        self.dropped_system = False
        # A judge must be told the policy, so it is added where no template shows it.
        self._policy: Prompt = []
        if "policy" not in self.variables and spec.policy and spec.policy.unacceptable:
            self._policy = [("system", f"Unacceptable under the policy: {spec.policy.unacceptable}")]

    async def prompt(self, item: Item) -> Prompt:
        """Raises InputError if the item does not fit the rubric. The caller adds the item's place."""
        if self._template:
            parts: Prompt = [*self._policy, ("user", self._template.render(item))]
        else:
            column = self.rubric.messages_column or ""
            parts = (
                await _from_function(item, self._function) if self._function else _from_column(item, column)
            )
            if parts[0][0] in ("system", "developer"):
                self.dropped_system |= self._system is not None
                return parts
        return [("system", self._system.render(item)), *parts] if self._system else parts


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
