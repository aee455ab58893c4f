"""How Amazon Bedrock, Vertex AI and Microsoft Foundry differ from the wire APIs that they serve."""

import re
from dataclasses import replace
from urllib.parse import quote

from judgemeter.providers.apis.anthropic import AnthropicEndpoint
from judgemeter.providers.apis.chat import ChatEndpoint
from judgemeter.providers.apis.gemini import GeminiEndpoint
from judgemeter.providers.base import JsonEndpoint, Target

# The version that AWS documents for the Messages API of bedrock-runtime.
_BEDROCK_VERSION = "2023-06-01"


def bedrock_claude(target: Target) -> JsonEndpoint:
    if target.host.startswith("bedrock-mantle."):
        return _BearerClaude(target)
    version = target.provider.api_version or _BEDROCK_VERSION
    return AnthropicEndpoint(
        replace(target, provider=target.provider.model_copy(update={"api_version": version}))
    )


def claude(target: Target) -> JsonEndpoint:
    """Claude on Microsoft Foundry takes an Entra token as a bearer token."""
    entra = target.provider.key_function and target.host.endswith(".azure.com")
    return _BearerClaude(target) if entra else AnthropicEndpoint(target)


class _BearerClaude(AnthropicEndpoint):
    def _key_header(self, key: str) -> dict[str, str]:
        return JsonEndpoint._key_header(self, key)


class VertexClaude(_BearerClaude):
    """The model is named in `url`, and the API's version in the body."""

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self.url = _model_address(target, "anthropic", "rawPredict")
        del self._fields["model"]
        self._fields.setdefault("anthropic_version", self._version)


class VertexGemini(GeminiEndpoint):
    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self.url = _model_address(target, "google", "generateContent")

    def _key_header(self, key: str) -> dict[str, str]:
        return JsonEndpoint._key_header(self, key)


def vertex_chat(target: Target) -> JsonEndpoint:
    named = target if "/" in target.model else replace(target, model=f"google/{target.model}")
    return ChatEndpoint(named, f"{_location(target)}/endpoints/openapi/chat/completions")


def _location(target: Target) -> str:
    """The base URL up to its project and location."""
    return re.sub(r"/(?:endpoints/openapi|publishers/\w+)$", "", target.provider.base_url.rstrip("/"))


def _model_address(target: Target, publisher: str, method: str) -> str:
    model = re.sub(f"^(?:publishers/)?(?:{publisher}/)?(?:models/)?", "", target.model)
    return f"{_location(target)}/publishers/{publisher}/models/{quote(model, safe='@')}:{method}"
