"""The versions of the words that judgemeter adds to a prompt, and which judges they affect.

1. The reply's format is described only where the model gets no schema, and on the local presets.
2. It is also described where a criterion has a description and the host may not show the schema.
"""

import re
from typing import Literal
from urllib.parse import urlsplit

from judgemeter.spec.model import Spec
from judgemeter.spec.resolved import ResolvedJudge

Wording = Literal[1, 2]
LATEST: Wording = 2

# These servers hold the model to the schema without showing it to the model.
_HIDE_SCHEMA = ("vllm", "llamacpp", "ollama")
# Only these are documented to show it. The address decides, since a preset can point at any server.
_SHOW_SCHEMA = re.compile(
    r"(?:\w+\.)?api\.openai\.com|[\w-]+\.openai\.azure\.com|generativelanguage\.googleapis\.com"
)


def with_wording(spec: Spec, wording: Wording) -> Spec:
    return spec.model_copy(update={"rubric": spec.rubric.model_copy(update={"wording": wording})})


def wording_of(judge: ResolvedJudge) -> Wording | None:
    """The version that this judge gets, or None if every version sends it the same request."""
    if not may_miss_descriptions(judge) or builds_own_prompt(judge) or judge.provider.preset in _HIDE_SCHEMA:
        return None
    return judge.rubric.wording or LATEST


def needs_format_in_words(judge: ResolvedJudge) -> bool:
    if builds_own_prompt(judge) or judge.free_text:
        return False
    hidden = judge.response_format != "json_schema" or judge.provider.preset in _HIDE_SCHEMA
    return hidden or wording_of(judge) == 2


def may_miss_descriptions(judge: ResolvedJudge) -> bool:
    """Whether the criteria's descriptions are in a schema that the host may not show to the model."""
    if judge.settings.function or judge.response_format != "json_schema":
        return False
    described = any(criterion.description for criterion in judge.spec.criteria.values())
    shown = _SHOW_SCHEMA.fullmatch(urlsplit(judge.provider.base_url).hostname or "")
    return described and not judge.free_text and not shown


def builds_own_prompt(judge: ResolvedJudge) -> bool:
    return bool(judge.rubric.prompt_function or judge.rubric.messages_column)
