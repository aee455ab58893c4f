"""Finds the endpoint and the Batch API of a judge in the spec."""

from collections.abc import Callable
from typing import Any

from judgemeter.errors import SpecError
from judgemeter.providers.apis.azure import AzureEndpoint
from judgemeter.providers.apis.chat import ChatEndpoint
from judgemeter.providers.apis.clouds import VertexClaude, VertexGemini, bedrock_claude, claude, vertex_chat
from judgemeter.providers.apis.gemini import GeminiEndpoint
from judgemeter.providers.apis.responses import ResponsesEndpoint
from judgemeter.providers.base import JsonEndpoint, Target
from judgemeter.providers.batch.anthropic import AnthropicBatches
from judgemeter.providers.batch.base import BatchApi
from judgemeter.providers.batch.openai import OpenAIBatches
from judgemeter.providers.logprobs import REMEDY, why_no_logprobs
from judgemeter.spec.hosts.presets import Api
from judgemeter.spec.resolved import ResolvedJudge

_APIS: dict[Api, Callable[[Target], JsonEndpoint]] = {
    "openai": ChatEndpoint,
    "responses": ResponsesEndpoint,
    "azure": AzureEndpoint,
    "anthropic": claude,
    "gemini": GeminiEndpoint,
}
_CLOUDS: dict[tuple[str | None, Api], Callable[[Target], JsonEndpoint]] = {
    ("bedrock", "anthropic"): bedrock_claude,
    ("vertex", "anthropic"): VertexClaude,
    ("vertex", "gemini"): VertexGemini,
    ("vertex", "openai"): vertex_chat,
}
# These would be silently replaced by the rubric's system message.
_SYSTEM_PARAMS = ("system", "systemInstruction", "system_instruction")


def endpoint(judge: ResolvedJudge, schema: dict[str, Any]) -> JsonEndpoint:
    """The wire side of a model judge. `schema` is that of the reply, and its key order is kept."""
    model, params = judge.settings.model or "", judge.settings.params
    for name in _SYSTEM_PARAMS:
        if name in params:
            raise SpecError(
                f'{judge.spec.place}: judges.{judge.name}.params sets "{name}". '
                "Put that text in rubric.system."
            )
    logprobs = judge.settings.confidence == "logprobs"
    if logprobs and (reason := why_no_logprobs(judge)):
        raise SpecError(
            f'{judge.spec.place}: judges.{judge.name} has confidence = "logprobs", but {reason}. {REMEDY}'
        )
    target = Target(judge.provider, model, params, judge.response_format, schema, logprobs)
    provider = judge.provider
    wire = _CLOUDS.get((provider.preset, provider.api), _APIS[provider.api])(target)
    if provider.key_function:
        for name in (provider.headers or {}).keys() & (wire.headers("x").keys() - wire.headers(None).keys()):
            raise SpecError(
                f"{judge.spec.place}: providers.{judge.settings.provider}: headers sets {name}, which "
                "carries the key from key_function. Remove one of them."
            )
    return wire


def batch_api(judge: ResolvedJudge, endpoint: JsonEndpoint) -> BatchApi:
    provider = judge.provider
    if provider.preset in (None, "openai", "responses", "anthropic"):
        if provider.api == "anthropic":
            return AnthropicBatches(endpoint, "/messages")
        if provider.api in ("openai", "responses"):
            return OpenAIBatches(
                endpoint, "/responses" if provider.api == "responses" else "/chat/completions"
            )
    raise SpecError(
        f"{judge.spec.place}: judges.{judge.name} is served by {provider.preset or provider.api}, and "
        "--batch works only with OpenAI and Anthropic. Run it without --batch."
    )
