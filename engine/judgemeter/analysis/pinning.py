"""Is the judge that ran one fixed thing?"""

import re
from collections.abc import Iterator

from judgemeter.results.notice import Notice
from judgemeter.results.wording import listed
from judgemeter.tables.dataset import Dataset, JudgeInfo

# Hosted families whose bare names move from one snapshot to the next.
_HOSTED = re.compile(r"(^|/)(gpt-(?!oss)|chatgpt|o\d|claude-|gemini-|grok-|deepseek-(chat|reasoner))")
_SNAPSHOT = re.compile(r"\d{4}-\d\d-\d\d|\d{8}|[-@]\d{3,4}(?![\dA-Za-z])|-\d\d-\d\d(\d\d)?$")


def pin_status(dataset: Dataset, judge: str) -> str:
    """What the card says of the judge's calibration record."""
    return "not pinned"


def is_floating(judge: JudgeInfo) -> bool:
    """Whether the model's name may mean another model tomorrow."""
    model = (judge.model or "").casefold()
    if not model or _SNAPSHOT.search(model):
        return False
    resolved = any(_SNAPSHOT.search(served) for served in judge.models_served)
    return resolved or "latest" in model or _HOSTED.search(model) is not None


def model_warnings(dataset: Dataset) -> Iterator[Notice]:
    for name, judge in dataset.judges.items():
        if is_floating(judge):
            dated = [served for served in judge.models_served if _SNAPSHOT.search(served)]
            remedy = (
                f'Name the snapshot, "{dated[-1]}".' if dated else "Name a dated snapshot if there is one."
            )
            yield Notice(
                "floating_model",
                f'{name}: "{judge.model}" looks like an alias, which its provider can move. {remedy}',
            )
        if len(judge.models_served) > 1:
            yield Notice(
                "served_model_changed",
                f"{name}: the served model changed within the run ({listed(judge.models_served)}), so its "
                "figures mix several models. Name one snapshot and run again in a new directory.",
            )
