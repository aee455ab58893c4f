"""The grounds on which a judge is accepted or turned down, and the decision over all criteria."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from judgemeter.results.decision import Decision, Verdict
from judgemeter.results.wording import listed


class Ground(NamedTuple):
    verdict: Verdict
    # The reason in a few words, for a table of many judges.
    summary: str
    next_step: str


# By code, the worst first.
GROUNDS = {
    "chance": Ground("do_not_use", "no better than guessing", "Replace it, or check its prompt and labels."),
    "score_reversed": Ground(
        "do_not_use", "scores run backwards", "Check its prompt, or set `high` for the criterion in a spec."
    ),
    "missing_verdicts": Ground(
        "do_not_use", "too many missing verdicts", "Find out why verdicts are missing, and judge those again."
    ),
    "far_below_people": Ground("do_not_use", "agrees far too little", "Try a stronger model."),
    "below_people": Ground(
        "do_not_use",
        "agrees too little",
        "Improve its prompt from its errors (`judgemeter export --errors`), and test it again.",
    ),
    "people_disagree": Ground(
        "not_known", "people disagree", "Rewrite the rubric until people agree, and label again."
    ),
    "fallback_differs": Ground(
        "not_known", "unlike its primary", "Test it against people as a judge of its own, or replace it."
    ),
    "stale": Ground("not_known", "stale calibration", "Pass the gate again, with --record."),
    "incomplete": Ground(
        "not_known", "some verdicts missing", "Have it judge the labelled items that lack a verdict."
    ),
    "errors_in_prompt": Ground(
        "not_known",
        "tested on easy items only",
        "Test it on fresh or held-out labels, with a gate that has held_out = true.",
    ),
    "not_calibrated": Ground(
        "not_known", "cannot be compared", "Have people label items that it judged, with a mix of labels."
    ),
    "no_labels": Ground(
        "not_known",
        "no labels from people",
        "Have people label a sample (`judgemeter sample`, then `label`), or name the people with --human.",
    ),
    "too_few_labels": Ground("not_known", "too few labels", "Have people label more items."),
    "use_in_part": Ground("use", "good, but not in all strata", "Have people label the other strata."),
    "use_scores": Ground("use", "scores follow people", "Use its scores to order items."),
    "pinned": Ground("use", "pinned", "Check it against new labels when the items change."),
    "agrees": Ground("use", "agrees with people", "Check it again when its prompt, model or items change."),
}


@dataclass(frozen=True)
class Assessment:
    """One judge on one criterion. `reason` is a sentence that starts in lower case and has no full stop."""

    code: str
    reason: str
    # Given where there is a more exact step than the ground's own.
    next_step: str = ""
    # Of two criteria with the same code, the one with the lower figure is the worse.
    figure: float = 0


def decide(assessments: Mapping[str, Assessment]) -> Decision:
    """The decision on a judge from its assessment on each criterion."""
    order = list(GROUNDS)
    name, worst = min(assessments.items(), key=lambda entry: (order.index(entry[1].code), entry[1].figure))
    ground = GROUNDS[worst.code]
    verdicts = {criterion: GROUNDS[own.code].verdict for criterion, own in assessments.items()}
    good = [criterion for criterion, verdict in verdicts.items() if verdict == "use"]
    alike = [other for other, verdict in verdicts.items() if verdict == ground.verdict and other != name]
    if len({own.reason for own in assessments.values()}) == 1:
        reason = f"{worst.reason[0].upper()}{worst.reason[1:]}."
    elif ground.verdict == "use":
        every = "both" if len(verdicts) == 2 else f"all {len(verdicts)}"
        reason = f"It passes on {every} criteria. On {name}, its weakest, {worst.reason}."
    else:
        also = "It also fails on" if ground.verdict == "do_not_use" else "It is also undecided on"
        reason = f"On {name}, {worst.reason}."
        reason += f" {also} {listed(alike)}." if alike else ""
        reason += f" It passes on {listed(good)}." if good else ""
    return Decision(ground.verdict, worst.code, reason, worst.next_step or ground.next_step, name, verdicts)
