"""What is known of each named provider, so that a name and a model are enough."""

from dataclasses import dataclass
from typing import Literal

Api = Literal["openai", "responses", "azure", "anthropic", "gemini"]
ResponseFormat = Literal["json_schema", "json_object", "text"]

# What a call counts against a tokens-per-minute limit:
#   usage           input and output tokens, as the reply reports them
#   input           input tokens alone
#   uncached_input  input tokens that were not read from the prompt cache
#   larger_of_cap   the larger of the call's tokens and its output cap, never refunded below the cap
#   input_plus_cap  input tokens plus the whole output cap
TokenAccounting = Literal["usage", "input", "uncached_input", "larger_of_cap", "input_plus_cap"]


@dataclass(frozen=True)
class Preset:
    api: Api
    base_url: str | None
    key_env: str | None
    token_accounting: TokenAccounting = "usage"
    response_format: ResponseFormat = "json_schema"
    prices: str | None = None  # the provider's id in genai-prices
    first_concurrency: int | None = None
    limits_per_model: bool = False
    # The wire APIs on which some of this host's models refuse a schema.
    without_schema: tuple[Api, ...] = ()


_OPENAI = "https://api.openai.com/v1"

# llama.cpp and Ollama have few slots and queue the rest, so they start with few calls.
PRESETS: dict[str, Preset] = {
    "openai": Preset(
        "openai", _OPENAI, "OPENAI_API_KEY", "larger_of_cap", prices="openai", limits_per_model=True
    ),
    "responses": Preset(
        "responses", _OPENAI, "OPENAI_API_KEY", "larger_of_cap", prices="openai", limits_per_model=True
    ),
    "azure": Preset(
        "azure", None, "AZURE_OPENAI_API_KEY", "input_plus_cap", prices="azure", limits_per_model=True
    ),
    "anthropic": Preset(
        "anthropic",
        "https://api.anthropic.com/v1",
        "ANTHROPIC_API_KEY",
        "uncached_input",
        prices="anthropic",
        limits_per_model=True,
    ),
    "gemini": Preset(
        "gemini",
        "https://generativelanguage.googleapis.com/v1",
        "GEMINI_API_KEY",
        "input",
        prices="google",
        limits_per_model=True,
    ),
    "bedrock": Preset(
        "openai",
        None,
        "AWS_BEARER_TOKEN_BEDROCK",
        prices="aws",
        limits_per_model=True,
        without_schema=("anthropic",),
    ),
    "vertex": Preset("gemini", None, None, prices="google", limits_per_model=True),
    "openrouter": Preset("openai", "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY", prices="openrouter"),
    "deepseek": Preset(
        "openai",
        "https://api.deepseek.com",
        "DEEPSEEK_API_KEY",
        response_format="json_object",
        prices="deepseek",
    ),
    "mistral": Preset("openai", "https://api.mistral.ai/v1", "MISTRAL_API_KEY", prices="mistral"),
    "zai": Preset(
        "openai", "https://api.z.ai/api/paas/v4", "ZAI_API_KEY", response_format="json_object", prices="zai"
    ),
    "groq": Preset("openai", "https://api.groq.com/openai/v1", "GROQ_API_KEY", prices="groq"),
    "together": Preset(
        "openai", "https://api.together.ai/v1", "TOGETHER_API_KEY", prices="together", limits_per_model=True
    ),
    "vllm": Preset("openai", "http://127.0.0.1:8000/v1", None),
    "llamacpp": Preset("openai", "http://127.0.0.1:8080/v1", None, first_concurrency=4),
    "ollama": Preset("openai", "http://127.0.0.1:11434/v1", None, first_concurrency=4),
}


def preset_name(name: str) -> str | None:
    """The preset that `name` spells, where `llama.cpp` and `Z.ai` count as `llamacpp` and `zai`."""
    plain = "".join(filter(str.isalnum, name.lower()))
    return plain if plain in PRESETS else None
