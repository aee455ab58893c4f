"""Sends the output cap under the name that a host honours. Call keys use the spec's own `params`."""

from typing import Any

from judgemeter.providers.base import Target
from judgemeter.providers.decode import as_count

_NAMES = ("max_tokens", "max_completion_tokens", "max_output_tokens")
# These read only `max_tokens`, and most of them ignore the newer name without an error.
_MAX_TOKENS_PRESETS = ("deepseek", "mistral", "together", "zai", "ollama", "llamacpp")
_NAME_AT_HOST = {
    "api.deepseek.com": "max_tokens",
    "api.mistral.ai": "max_tokens",
    "api.together.ai": "max_tokens",
    "api.together.xyz": "max_tokens",
    "api.z.ai": "max_tokens",
    "api.openai.com": "max_completion_tokens",
    "api.groq.com": "max_completion_tokens",
}


def with_cap_named(params: dict[str, Any], name: str) -> dict[str, Any]:
    """`params` with its output cap under `name`. Of several caps, the one that has this name is kept."""
    caps = [params[key] for key in (name, *_NAMES) if key in params]
    return {key: value for key, value in params.items() if key == name or key not in _NAMES} | (
        {name: caps[0]} if caps else {}
    )


def chat_params(target: Target) -> dict[str, Any]:
    """The judge's `params` for Chat Completions. A host that is not known gets them as they are written."""
    name = "max_tokens" if target.provider.preset in _MAX_TOKENS_PRESETS else _NAME_AT_HOST.get(target.host)
    return dict(target.params) if name is None else with_cap_named(target.params, name)


def chat_cap(fields: dict[str, Any]) -> int:
    """The larger cap where both names are sent, since the host may honour either. It is 0 without a cap."""
    return max(as_count(fields.get(name)) or 0 for name in ("max_tokens", "max_completion_tokens"))
