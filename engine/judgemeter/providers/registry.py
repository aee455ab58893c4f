"""From a judge in the spec to its endpoint."""

from collections.abc import Callable
from typing import Any

from judgemeter.errors import SpecError
from judgemeter.providers.anthropic import AnthropicEndpoint
from judgemeter.providers.azure import AzureEndpoint
from judgemeter.providers.base import JsonEndpoint, Target
from judgemeter.providers.chat import ChatEndpoint
from judgemeter.providers.gemini import GeminiEndpoint
from judgemeter.providers.responses import ResponsesEndpoint
from judgemeter.spec.model import Spec
from judgemeter.spec.presets import Api

_APIS: dict[Api, Callable[[Target], JsonEndpoint]] = {
    "openai": ChatEndpoint,
    "responses": ResponsesEndpoint,
    "azure": AzureEndpoint,
    "anthropic": AnthropicEndpoint,
    "gemini": GeminiEndpoint,
}
# These would be silently replaced by the rubric's system message.
_SYSTEM_PARAMS = ("system", "systemInstruction", "system_instruction")


def endpoint(spec: Spec, judge_name: str, schema: dict[str, Any] | None) -> JsonEndpoint:
    """The wire side of a model judge. `schema` is that of the reply, and its key order is kept."""
    judge, provider = spec.judges[judge_name], spec.provider_of(judge_name)
    for name in _SYSTEM_PARAMS:
        if name in judge.params:
            raise SpecError(
                f'{spec.place}: judges.{judge_name}.params sets "{name}". Put that text in rubric.system.'
            )
    response_format = spec.response_format(judge_name)
    if response_format == "json_schema" and schema is None:
        response_format = "text"
    return _APIS[provider.api](Target(provider, judge.model or "", judge.params, response_format, schema))
