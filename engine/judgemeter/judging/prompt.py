"""From an item to the messages that its judges are sent."""

from typing import Any

import orjson

from judgemeter.errors import InputError, SpecError, did_you_mean
from judgemeter.judging.schema import reply_instruction
from judgemeter.judging.template import Template
from judgemeter.judging.user_code import USER_FAULTS, UserFunction, describe
from judgemeter.spec.load import prompt_template
from judgemeter.spec.model import Spec

Item = dict[str, Any]
Messages = list[dict[str, Any]]

# These servers hold the model to the schema without showing it.
_GRAMMAR_ONLY = ("vllm", "llamacpp", "ollama")


class Prompter:
    """Builds messages from the rubric's template, the user's function or a column of ready messages."""

    def __init__(self, spec: Spec) -> None:
        rubric = spec.rubric
        source = prompt_template(spec)
        if source is None and not (rubric.prompt_function or rubric.messages_column):
            raise SpecError(
                f"{spec.place}: [rubric] needs prompt, prompt_file, prompt_function or messages_column."
            )
        constants = {"policy": spec.policy.model_dump()} if spec.policy else {}
        self._column = rubric.messages_column
        self._function = None
        if rubric.prompt_function:
            self._function = UserFunction(spec, "rubric.prompt_function", rubric.prompt_function)
        self._prompt = self._system = None
        if source is not None:
            self._prompt = Template(source, rubric.prompt_file or "rubric.prompt", constants)
        if rubric.system:
            self._system = Template(rubric.system, "rubric.system", constants)
        self.fields = {
            name for template in (self._prompt, self._system) if template for name in template.fields
        }
        self._policy = self._policy_note(spec)

    def _policy_note(self, spec: Spec) -> str | None:
        """A judge must be told the policy, so it is added where no template shows it."""
        if self._prompt is None or "policy" in self.fields or not (spec.policy and spec.policy.unacceptable):
            return None
        return f"Unacceptable under the policy: {spec.policy.unacceptable}"

    async def messages(self, item: Item) -> Messages:
        """Raises InputError, without the item's place, where the item cannot be put into a prompt."""
        if self._prompt is not None:
            messages: Messages = [{"role": "user", "content": self._prompt.render(item)}]
        elif self._function is not None:
            try:
                built = await self._function(dict(item))
            except USER_FAULTS as error:
                raise InputError(f"rubric.prompt_function raised {describe(error)}. Mend either.") from None
            text = isinstance(built, str)
            messages = _checked([{"role": "user", "content": built}] if text else built, "prompt_function")
        else:
            messages = _from_column(item, self._column or "")
        if self._system is not None and messages[0]["role"] not in ("system", "developer"):
            messages = [{"role": "system", "content": self._system.render(item)}, *messages]
        return with_instruction(messages, self._policy)


def format_instruction(spec: Spec, judge: str) -> str | None:
    """How to answer, for a judge that sees no schema. Prompts from users' own code go untouched."""
    own_prompt = spec.rubric.prompt_function or spec.rubric.messages_column
    sees_schema = (
        spec.response_format(judge) == "json_schema" and spec.provider_of(judge).preset not in _GRAMMAR_ONLY
    )
    if own_prompt or spec.free_text or sees_schema:
        return None
    return reply_instruction(spec)


def with_instruction(messages: Messages, instruction: str | None) -> Messages:
    """Adds to the system message, so that what all items share stays first and can be cached."""
    if instruction is None:
        return messages
    if messages[0]["role"] == "system":
        return [{"role": "system", "content": f"{messages[0]['content']}\n\n{instruction}"}, *messages[1:]]
    return [{"role": "system", "content": instruction}, *messages]


def swap_fields(item: Item, pair: list[str]) -> Item:
    first, second = (_field(item, name, "rubric.pair") for name in pair)
    return item | {pair[0]: second, pair[1]: first}


def _field(item: Item, name: str, key: str) -> Any:
    if name not in item:
        raise InputError(f'the item has no field "{name}", which {key} names.{did_you_mean(name, item)}')
    return item[name]


def _from_column(item: Item, column: str) -> Messages:
    value = _field(item, column, "rubric.messages_column")
    try:
        return _checked(orjson.loads(value) if isinstance(value, str) else value, "messages_column")
    except orjson.JSONDecodeError:
        raise InputError(f'the field "{column}" is not JSON. It must hold a list of messages.') from None


def _checked(messages: Any, key: str) -> Messages:
    if isinstance(messages, list | tuple) and messages and all(map(_is_message, messages)):
        return list(messages)
    raise InputError(f'rubric.{key} must give a list of messages like {{"role": "user", "content": "..."}}.')


def _is_message(message: Any) -> bool:
    if not isinstance(message, dict) or not isinstance(message.get("role"), str):
        return False
    return isinstance(message.get("content"), str | list) or bool(message.get("tool_calls"))
