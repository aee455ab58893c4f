"""Finds the best judge, those tied with it and the best buy, and words the decision."""

from collections.abc import Mapping
from math import ceil

import numpy as np

from judgemeter.analysis.choose.contest import Contest
from judgemeter.analysis.settings import DEFAULT_FLOOR
from judgemeter.results.choose import Best, BestBuy, Candidate, CheapestTied, Choice
from judgemeter.results.wording import against, counted, dollars, listed
from judgemeter_stats import Estimate, best_judge

DEFAULT_MARGIN = 0.05
# A judge that gives a verdict on less than this share of its items is never recommended.
LEAST_SCORED = 0.5


def advise(contest: Contest, costs: Mapping[str, float], margin: float, refusal: str | None) -> Choice:
    """`costs` are for 1,000 items. The contest must have items. A `refusal` withholds every kappa."""
    if refusal:
        return _refused(contest, costs, refusal)
    # Of judges with equal kappas, the first is the best, so the cheaper ones come first.
    names = sorted(contest.judges, key=lambda name: (costs.get(name, np.inf), name))
    ranked = contest.panel.ranked
    found = best_judge(
        ranked.human_codes[contest.items],
        np.stack([contest.verdicts(name) for name in names], axis=1),
        weights=ranked.scale.weights,
        **ranked.options(contest.items),
    )
    judges = {}
    for name, kappa, gap, useful in zip(
        names, found.kappas, found.shortfalls, found.beats_chance, strict=True
    ):
        scored = contest.scored_share(name)
        judges[name] = Candidate(
            kappa=kappa,
            scored_share=scored,
            cost_per_1000_items=costs.get(name),
            tied_with_best=gap.value is not None and (gap.low or 0) <= 0,
            shortfall=gap,
            ruled_out="mostly_fails" if scored < LEAST_SCORED else None if useful else "chance",
            hard_items_only=contest.panel.about(name).partial or None,
        )
    best = None if found.best is None or found.kappa is None else Best(names[found.best], found.kappa)
    for_sale = {name: one for name, one in judges.items() if name in costs and not one.ruled_out}
    buy = next((name for name, one in for_sale.items() if _within(one.shortfall, margin)), None)
    tied = next((name for name, one in for_sale.items() if one.tied_with_best), None)
    best_buy = BestBuy(buy, _reason(buy, best.judge, judges, margin)) if buy and best else None
    cheapest = CheapestTied(tied, _more_needed(judges[tied].shortfall, margin)) if tied else None
    return Choice(
        message=_if_weak(_decision(judges, best, best_buy, cheapest), judges, best),
        judges=dict(sorted(judges.items(), key=lambda entry: round(entry[1].shortfall.value or 0, 12))),
        best=best,
        best_buy=best_buy,
        cheapest_tied=cheapest,
    )


def _refused(contest: Contest, costs: Mapping[str, float], refusal: str) -> Choice:
    unknown = Estimate(None, None, None, 0, reason="these labels cannot compare the judges fairly")
    judges = {
        name: Candidate(unknown, contest.scored_share(name), costs.get(name), False, unknown)
        for name in contest.judges
    }
    return Choice(message=refusal, judges=judges, best=None, best_buy=None, cheapest_tied=None)


def _within(shortfall: Estimate, margin: float) -> bool:
    return shortfall.high is not None and shortfall.high <= margin


def _more_needed(shortfall: Estimate, margin: float) -> int | None:
    """The further labels with which the interval would lie above 0 or below the margin, if the gap stays."""
    if _within(shortfall, margin):
        return 0
    gap, low, high = shortfall.value, shortfall.low, shortfall.high
    if gap is None or low is None or high is None:
        return None
    shrinks = [side / room for side, room in ((high - gap, margin - gap), (gap - low, gap)) if room > 1e-9]
    if not shrinks:
        return None
    more = max(shortfall.n * (min(shrinks) ** 2 - 1), 10)
    step = 10 ** max(len(str(int(more))) - 2, 1)
    return int(ceil(more / step) * step)


def _reason(buy: str, best: str, judges: Mapping[str, Candidate], margin: float) -> str:
    unknown = [name for name, one in judges.items() if one.cost_per_1000_items is None]
    aside = f" The cost of {listed(unknown)} is unknown." if unknown else ""
    if buy == best:
        return f"{buy} is the best, and no cheaper judge is shown to be within {margin:g} of it.{aside}"
    most = against(max(judges[buy].shortfall.high or 0, 0), margin)
    return (
        f"{buy} is the cheapest judge that is shown to be within {margin:g} of the best: its kappa is at "
        f"most {most} below that of {best}.{aside}"
    )


def _if_weak(advice: str, judges: Mapping[str, Candidate], best: Best | None) -> str:
    """The best of several poor judges is still poor."""
    if best is None or judges[best.judge].ruled_out or (kappa := best.kappa.value or 0) >= DEFAULT_FLOOR:
        return advice
    if advice.startswith("Use ") and not advice.startswith("Use none of these"):
        advice = f"Of these judges, prefer {advice.removeprefix('Use ')}"
    return (
        f"{advice} But even the best agrees with people only weakly (kappa {against(kappa, DEFAULT_FLOOR)}), "
        "so check with `judgemeter gate` that this is enough."
    )


def _decision(
    judges: Mapping[str, Candidate], best: Best | None, buy: BestBuy | None, tied: CheapestTied | None
) -> str:
    def price(name: str) -> str:
        return dollars(judges[name].cost_per_1000_items)

    if best is None:
        return (
            "No judge can be chosen yet, because every labelled item has the same label. "
            "Label more items with `judgemeter sample`."
        )
    usable = [name for name, one in judges.items() if one.tied_with_best and not one.ruled_out]
    if not usable and buy is None:
        if judges[best.judge].ruled_out == "mostly_fails":
            return (
                f"Use none of these judges yet: even the best, {best.judge}, gives no verdict on most items. "
                "`judgemeter report` says why."
            )
        return (
            f"Use none of these judges yet: on {counted(best.kappa.n, 'labelled item')}, none is shown to "
            "agree with people more often than chance. Label more items with `judgemeter sample`, or "
            "improve the prompts."
        )
    if buy is None:
        lead = min(usable, key=lambda name: judges[name].shortfall.value or 0)
        others = [name for name in usable if name != lead]
        if len(judges) == 1:
            return f"{lead} is the only judge, and it beats chance. Add others to compare it with."
        if not others:
            return f"Use {lead}: it agrees with people best."
        return (
            f"Use {lead}: it agrees with people best. These labels cannot tell it from {listed(others)}, so "
            "a cheaper one of those may do as well."
        )
    text = f"Use {buy.judge}: it agrees with people best, and costs {price(buy.judge)} for 1,000 items."
    if buy.judge != best.judge:
        text = (
            f"Use {buy.judge}: it is about as good as the best judge, {best.judge}, and costs "
            f"{price(buy.judge)} for 1,000 items against {price(best.judge)}."
        )
    if tied and (judges[tied.judge].cost_per_1000_items or 0) < (judges[buy.judge].cost_per_1000_items or 0):
        text += f" {tied.judge} costs only {price(tied.judge)} and may be as good"
        text += f"; about {tied.more_needed:,} more labels would tell." if tied.more_needed else "."
    return text
