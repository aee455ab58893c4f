"""What a key, a header or a sheet's title says about the labels under it."""

from judgemeter.spec.scale import label_words
from judgemeter.tables.cells import find_name
from judgemeter.tables.labels.context import ReadContext

_WHO = frozenset(
    [
        "human",
        "person",
        "people",
        "expert",
        "gold",
        "rater",
        "annotator",
        "coder",
        "reviewer",
        "labeler",
        "labeller",
        "worker",
        "turker",
        "crowd",
        "judge",
        "grader",
        "llm",
        "gpt",
        "claude",
        "gemini",
        "llama",
        "qwen",
        "mistral",
    ]
)
_WHAT = frozenset(
    [
        "label",
        "score",
        "rating",
        "verdict",
        "grade",
        "vote",
        "judgment",
        "judgement",
        "annotation",
        "value",
        "choice",
        "decision",
    ]
)
_CRITERIA = frozenset(
    [
        "tone",
        "fact",
        "accuracy",
        "relevance",
        "fluency",
        "coherence",
        "consistency",
        "correct",
        "correctness",
        "helpful",
        "helpfulness",
        "safety",
        "faithfulness",
        "faithful",
        "clarity",
        "quality",
        "style",
        "grammar",
        "completeness",
        "toxicity",
        "overall",
    ]
)


def words_of(name: str) -> set[str]:
    return {word.removesuffix("s") for word in label_words(name[:200])} | set(label_words(name[:200]))


def names_rater(name: str, context: ReadContext) -> bool:
    return bool(words_of(name) & _WHO or find_name(context.people, name))


def names_label(name: str) -> bool:
    return bool(words_of(name) & _WHAT)


def names_criterion(name: str, context: ReadContext) -> bool:
    return bool(words_of(name) & _CRITERIA or find_name(context.scales, name))
