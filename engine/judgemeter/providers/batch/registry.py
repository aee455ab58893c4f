"""From a judge in the spec to its provider's Batch API."""

from judgemeter.errors import SpecError
from judgemeter.providers.base import JsonEndpoint
from judgemeter.providers.batch.anthropic import AnthropicBatches
from judgemeter.providers.batch.base import BatchApi
from judgemeter.providers.batch.openai import OpenAIBatches
from judgemeter.spec.resolved import ResolvedJudge


def batch_api(judge: ResolvedJudge, endpoint: JsonEndpoint) -> BatchApi:
    """`endpoint` is the judge's own, from `registry.endpoint`."""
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
