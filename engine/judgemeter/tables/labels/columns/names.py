"""What the words of a header suggest: a rater, a person, a criterion, or something that is not a label."""

import re
from functools import lru_cache

from judgemeter.tables.cells import name_key

LABEL_NAMES = ("label", "score", "rating", "verdict", "grade", "value", "judgment", "judgement")

# What a criterion is about, as in `answer_relevance`.
ASPECTS = frozenset({"answer", "context", "question", "response", "retrieval", "query"})

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+|\d+")
_PERSON = re.compile(
    "(human|person|expert|annotator|labell?er|worker|turker|coder|sme)s?|people|gold|golden|manual"
)
_MODEL = re.compile(
    "(chat)?gpt|claude|gemini|gemma|llama|qwen|mi[sx]tral|deepseek|grok|phi|sonnet|opus|haiku|openai|"
    "anthropic|prometheus|vicuna|alpaca|palm|kimi|glm|geval"
)
_RATER = re.compile(
    "(judge|rater|grader|reviewer|evaluator|llm|model|critic|classifier|assessor|marker|teacher|reader)s?|"
    "ai|auto|machine|crowd|truth|gt|pred|predicted|prediction|annot|observer"
)
# Words that tell apart two versions of one rater, and so never name a criterion.
_VARIANT = re.compile(
    r"\d+|[a-z]|(run|trial|round|rep|seed|pass|try|temp|prompt|version|shot|zero|few|one|two|zeroshot|"
    "fewshot|cot|old|new|base|baseline|tuned|mini|nano|small|medium|large|pro|flash|turbo|instruct|chat|"
    "latest|preview|strict|lenient|first|second|third|before|after|original|swapped|with|without|no|ref|"
    "ground|final|initial|low|high|ab|ba|zs|fs|senior|junior)"
)
_CRITERION = re.compile(
    "(?:in|un|ir|non)?("
    "relevan(t|ce|cy)|fluen(t|cy)|correct(ness)?|coheren(t|ce)|consisten(t|cy)|concise(ness)?|polite(ness)?|"
    "helpful(ness)?|harm(ful|less)?(ness)?|honest(y)?|accura(te|cy)|faithful(ness)?|fact(s|ual|uality)|"
    "ground(ed|edness|ing)|complete(ness)?|clear|clarity|tone|style|safe(ty)?|toxic(ity)?|bias(ed)?|"
    "hallucinat(ed|ions?)|gramma(r|tical|ticality)|natural(ness)?|engag(ing|ingness|ement)|quality|overall|"
    "informative(ness)?|readab(le|ility)|verbos(e|ity)|complexity|creativ(e|ity)|adequa(te|cy)|empath(y|etic)|"
    "truthful(ness)?|useful(ness)?|specific(ity)?|appropriate(ness)?|coverage|structure|format(ting)?|"
    "originality|novelty|depth|brevity|simplicity|understandab(le|ility)|complian(t|ce)|adherence|"
    "professional(ism)?|friendl(y|iness)|organi[sz]ation|persuasive(ness)?|sentiment|offensive(ness)?|"
    "plausib(le|ility)|actionab(le|ility)|interesting(ness)?|surprise|fairness|following|logic(al)?|"
    "attribution|soundness|comprehensive(ness)?|redundan(t|cy)|spelling|vocabulary|cohesion|syntax)"
)
_MEASURE = re.compile(
    "latenc(y|ies)|tokens?|costs?|usd|price|confidence|conf|certainty|retry|retries|attempts?|tries|ms|"
    "secs?|seconds|minutes|elapsed|duration|runtime|count|counts|num|logprobs?|chars|characters|bytes"
)
_FLAG = re.compile(
    "success(ful)?|succeeded|labell?ed|annotated|reviewed|checked|verified|done|finished|completed|skip(ped)?|"
    "cached?|truncated|parsed?|errors?|errored|failed|timeout|valid|ok|active|enabled|deleted|archived|"
    "duplicate|processed|submitted|selected|included?|excluded?|status|flag|swap(ped)?|streamed|retried"
)
_REASON = re.compile(
    "notes?|remarks?|why|feedback|comments?|rationale|reasons?|reasoning|explanation|justification|critique|thoughts?"
)
# Headers that describe an item even where their values look like labels, whole or as the last word.
_METADATA = re.compile(
    "topic|category|subset|split|dataset|domain|language|lang|locale|source|task|type|group|stratum|cluster|"
    "conversation|turn|index|idx|number|no|id|weight|weights|difficulty|length|len|words|year|"
    "date|time|timestamp|version|seed|epoch|batch|fold|position|order|temperature|turns|steps|calls|size|"
    "question|prompt|instruction|input|output|response|answer|text|context|reference|url|agree|agreement|"
    f"match|mean|average|avg|median|total|sum|diff|difference|majority|consensus|{_REASON.pattern}"
)
# Of those, the ones that raters may be asked for, as in `category` or `error_type`.
_CLASS = re.compile("category|topic|type|domain|language|difficulty|match|agreement")
# Headers that say which system wrote the judged text, and headers of that text.
_SYSTEM = re.compile("(system|sys|model|method|variant|generator)(_?(id|name|type))?")
_OUTPUT = re.compile("answer|response|summary|output|completion|generation|translation|reply|hypothesis")
_TRIAL = re.compile("(run|trial|repeat|repetition|rep|replicate)(_?(index|idx|id|number|num|no))?")
_FILLER = re.compile("(label|score|rating|verdict|grade|value|judge?ment|annotation|result|eval|metric)s?|is")


def word_spans(header: str) -> list[tuple[int, int]]:
    return [found.span() for found in _WORD.finditer(header[:200])]


@lru_cache(maxsize=4096)
def words_of(header: str) -> tuple[str, ...]:
    """The words and numbers of a header, in lower case: `toneGPT4` gives tone, gpt and 4."""
    return tuple(header[start:end].casefold() for start, end in word_spans(header))


def _found(pattern: re.Pattern[str], header: str) -> set[str]:
    return {word for word in words_of(header) if pattern.fullmatch(word)}


def names_person(header: str) -> bool:
    """Whether a rater is plainly a person, as `human`, `expert_2` and `gold` are, and `gpt_expert` is not."""
    machine = _found(_MODEL, header) or {"llm", "ai", "model", "auto"}.intersection(words_of(header))
    return bool(_found(_PERSON, header)) and not machine


def names_model(text: str) -> bool:
    return bool(_found(_MODEL, text))


def names_rater(header: str) -> bool:
    numbered = re.fullmatch(r"(ann|[rahjo])_?\d{1,2}", name_key(header))
    return bool(numbered) or any(_found(pattern, header) for pattern in (_PERSON, _MODEL, _RATER))


def is_only_rater(text: str) -> bool:
    """Whether every word belongs to a rater's name, as in `gpt_4o_mini`."""
    patterns = (_PERSON, _MODEL, _RATER, _VARIANT)
    return names_rater(text) and all(any(p.fullmatch(word) for p in patterns) for word in words_of(text))


def is_variant(text: str) -> bool:
    """Whether the text is like `2`, `v1` or `cot`. `q1` and `c1` are numbered questions and criteria."""
    numbered = re.fullmatch(r"[qc]_?\d+", name_key(text))
    return not numbered and all(_VARIANT.fullmatch(word) for word in words_of(text))


def criterion_words(header: str) -> set[str]:
    return _found(_CRITERION, header)


def names_criterion(header: str) -> bool:
    return bool(criterion_words(header)) and not names_rater(header)


def is_filler(word: str) -> bool:
    """Whether a word only says that the column holds labels, as `score` does in `tone_score_human`."""
    return _FILLER.fullmatch(word) is not None


def names_measure(header: str) -> bool:
    """Whether the column measures a call or a text: a count, a latency, a cost or a confidence."""
    words = words_of(header)
    return bool(_found(_MEASURE, header)) or (len(words) > 1 and words[0] == "n" and words[1].isalpha())


def flag_words(header: str) -> set[str]:
    """The words that suggest a bookkeeping flag, such as `success` or `is_long`."""
    if criterion_words(header):
        return set()
    words = words_of(header)
    asks = words[:1] in (("is",), ("has",), ("was",), ("needs",)) and not names_rater(header)
    return _found(_FLAG, header) | set(words[1:2] if asks else ())


def names_reason(header: str) -> bool:
    return bool(_found(_REASON, header))


def names_system(header: str) -> bool:
    return _SYSTEM.fullmatch(name_key(header)) is not None


def names_output(header: str) -> bool:
    return bool(_found(_OUTPUT, header)) and not (names_measure(header) or names_reason(header))


def names_trial(header: str) -> bool:
    return _TRIAL.fullmatch(name_key(header)) is not None


def names_class(header: str) -> bool:
    """Whether a header may name either a field of the item or the class that a rater gave it."""
    return bool(words_of(header)) and _CLASS.fullmatch(words_of(header)[-1]) is not None


def names_metadata(header: str) -> bool:
    last = re.split("[_.]", name_key(header))[-1]
    return _METADATA.fullmatch(last) is not None or names_measure(header)
