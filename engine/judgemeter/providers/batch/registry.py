"""From a judge in the spec to its provider's Batch API."""

from judgemeter.errors import SpecError
from judgemeter.providers.base import JsonEndpoint
from judgemeter.providers.batch.anthropic import AnthropicBatches
from judgemeter.providers.batch.base import BatchApi
from judgemeter.providers.batch.openai import OpenAIBatches
from judgemeter.spec.model import Spec


def batch_api(spec: Spec, judge_name: str, endpoint: JsonEndpoint) -> BatchApi:
    """`endpoint` is the judge's own, from `registry.endpoint`."""
    provider = spec.provider_of(judge_name)
    if provider.preset in (None, "openai", "responses", "anthropic"):
        if provider.api == "anthropic":
            return AnthropicBatches(endpoint, "/messages")
        if provider.api in ("openai", "responses"):
            return OpenAIBatches(
                endpoint, "/responses" if provider.api == "responses" else "/chat/completions"
            )
    raise SpecError(
        f"{spec.place}: judges.{judge_name} is served by {provider.preset or provider.api}, and --batch "
        "works only with OpenAI and Anthropic. Run it without --batch."
    )
