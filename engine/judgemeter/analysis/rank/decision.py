"""Puts a ranking into words: which system is better, by how much, and what would decide it otherwise."""

from dataclasses import replace
from functools import partial

from judgemeter.results.rank import CriterionRanking, Difference
from judgemeter.results.wording import Spell, bounds, counted, figure, interval, listed, number, percent
from judgemeter_stats import Estimate

FEW_LABELS = 20


def decision(criterion: str, part: CriterionRanking) -> str:
    lacking = [name for name, system in part.systems.items() if system.estimate.value is None]
    known = [name for name in part.systems if name not in lacking]
    if len(known) > 1:
        text = _leader(criterion, part, known)
    elif len(part.systems) == 1 and known:
        own, spell = part.systems[known[0]], spelling(part)
        alone = _alone(part, own.judges_alone.value, spell)
        text = f"{known[0]} scores {interval(own.estimate, spell)} in {measure(criterion, part)}{alone}."
    else:
        text = "Undecided."
    if part.evidence == "judges":
        text = f"By {_judges(part)} alone, whose bias could reverse the order: {text}"
    if lacking:
        who = "the judges" if part.evidence == "judges" else "people"
        text += (
            f" There is no figure for {listed(lacking)}, since {who} labelled "
            + ("too few" if any(part.systems[name].estimate.n for name in lacking) else "none")
            + f" of {'its' if len(lacking) == 1 else 'their'} items."
            + " A judge's bias differs by system, so each needs labels of its own." * (who == "people")
        )
    return text


def measure(criterion: str, part: CriterionRanking) -> str:
    if part.figure == "mean":
        return f"mean {criterion} ({'higher' if part.high_is_better else 'lower'} is better)"
    return "pass rate" if part.figure == "pass_rate" else "strength (log-odds of a win)"


def spelling(part: CriterionRanking, *, gaps: bool = False) -> Spell:
    """How to write the figures, or the gaps between them, with enough digits to show their intervals."""
    if part.figure == "pass_rate":
        return (lambda gap: number(100 * gap, 1)) if gaps else percent
    width = max((own.estimate.high or 0) - (own.estimate.low or 0) for own in part.systems.values())
    return partial(number, digits=next((n for n in (2, 3, 4) if width >= 5 / 10**n or not width), 5))


def what_would_decide(more_labels: int | None, more_items: int | None) -> str:
    if not more_labels and not more_items:
        return "The gap is so small that no likely number of labels would decide it."
    wanted = [counted(more_labels, "more label")] if more_labels else []
    wanted += [counted(more_items, "more item")] if more_items else []
    return f"About {listed(wanted)}, shared between the two, would decide it if the gap holds."


def _leader(criterion: str, part: CriterionRanking, known: list[str]) -> str:
    pair = part.differences[0]
    gap = _gap(criterion, part, pair)
    level = not spelling(part, gaps=True)(pair.estimate.value or 0).strip("+-0.%")
    lead = f"{pair.a} and {pair.b} differ by {gap}" if level else f"{pair.a} leads {pair.b} by {gap}"
    possible = [name for name in known if part.systems[name].rank[0] == 1]
    if pair.verdict == "better":
        text = f"{pair.a} is better than {pair.b} by {gap}."
    elif any(0 < part.systems[name].labelled < FEW_LABELS for name in (pair.a, pair.b)):
        # The gap itself is too rough to say how many labels would decide it.
        text = f"{lead}. Have people label at least {FEW_LABELS} items of each."
        if len(known) == 2:
            return f"Too few labels to say: {text}"
    else:
        text = f"{lead}. {what_would_decide(pair.more_labels, pair.more_items)}"
    if len(known) == 2:
        return text if pair.verdict == "better" else f"Too close to call: {text}"
    if len(possible) == 1:
        return f"{pair.a} is the best of {len(known)} systems. {text}"
    return (
        f"No clear winner among {len(known)} systems: {listed(possible, joiner='or')} could be best. {text}"
    )


def _gap(criterion: str, part: CriterionRanking, pair: Difference) -> str:
    """The lead of the better system, which is positive whichever way the scale runs."""
    lead, alone = (e if part.high_is_better else _negated(e) for e in (pair.estimate, pair.judges_alone))
    spell, unit = spelling(part, gaps=True), " points" * (part.figure == "pass_rate")
    size = f"{figure(lead.value, spell)}{unit} {bounds(lead, spell)}"
    return f"{size} in {measure(criterion, part)}{_alone(part, alone.value, spell)}"


def _negated(estimate: Estimate) -> Estimate:
    value, high, low = (None if x is None else -x for x in (estimate.value, estimate.low, estimate.high))
    return replace(estimate, value=value, low=low, high=high)


def _judges(part: CriterionRanking) -> str:
    return "the judge" if len(part.judges) == 1 else "the judges"


def _alone(part: CriterionRanking, value: float | None, spell: Spell) -> str:
    if value is None or part.evidence == "judges":
        return ""
    return f"; {_judges(part)} alone {'says' if len(part.judges) == 1 else 'say'} {spell(value)}"
