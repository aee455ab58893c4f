"""The text, tables and charts of `choose`."""

from collections.abc import Iterator, Mapping

from judgemeter.analysis.settings import DEFAULT_FLOOR
from judgemeter.blocks.cells import cell, plain, source_blocks, undefined_note, warning_blocks
from judgemeter.blocks.charts import Chart, Intervals, LegendKey, Mark, NamedScatter, Point, dollar_ticks
from judgemeter.blocks.text import DECISION, Block, Code, Fields, Heading, Paragraph, table
from judgemeter.render.decision import BADGES, KAPPA_MEANS, unit_note
from judgemeter.results.choose import Candidate, Cascade, Choice, ChooseResult
from judgemeter.results.wording import against, counted, dollars, interval, listed, percent, with_n

_RULED_OUT = {"mostly_fails": "mostly fails", "chance": "not above chance"}
_KEYS = {"green": "best buy", "blue": "tied with the best", "quiet": "worse", "red": "never recommended"}


def choose_blocks(result: ChooseResult, *, page: bool = False) -> Iterator[Block]:
    yield DECISION
    yield from decision_blocks(result.criteria)
    yield Paragraph(
        f"{KAPPA_MEANS} A judge is tied with the best if these labels cannot tell the two apart. The best "
        f"buy is the cheapest judge whose kappa is shown to be within {result.margin:g} of the best. "
        "Whether the best is as good as a person is a question for the report command.",
        "quiet",
    )
    yield from unit_note([result._unit])
    for name, choice in result.criteria.items():
        yield Heading(name, counted(len(choice.judges), "judge"), major=True)
        if choice.cascade and choice.cascade.steps:
            yield from _cascade(choice.cascade, several=len(result.criteria) > 1)
        yield Heading("Choice")
        yield Fields(list(_summary(choice)))
        yield Heading("Judges", "kappa with people; missing verdicts count as wrong")
        yield from _judges(choice)
        yield from _chart(choice)
    yield from warning_blocks(result.warnings)
    yield from source_blocks(result.sources)


def decision_blocks(criteria: Mapping[str, Choice]) -> Iterator[Block]:
    for name, choice in criteria.items():
        lead = f"{name}: " if len(criteria) > 1 else ""
        if choice.cascade:
            verdict = ("use", "Cascade") if choice.cascade.steps else ("caution", "No cascade")
            yield Paragraph(lead + choice.cascade.reason, *verdict)
            lead += "Without this cascade: "
        tone, badge = _tone_and_badge(choice)
        if tone == "use" and (doubt := _doubt(choice)):
            step = "See what `judgemeter report` says of it before you rely on it."
            yield Paragraph(f"{lead}{choice.message} {doubt}", "caution", "Unproven", step)
        else:
            yield Paragraph(lead + choice.message, tone, badge)
    yield from _one_for_all(criteria)


def _pick(choice: Choice) -> str | None:
    """The judge that the advice names, if it names one."""
    if choice.best_buy:
        return choice.best_buy.judge
    return next((name for name, one in choice.judges.items() if _may_be_best(one)), None)


def _may_be_best(judge: Candidate) -> bool:
    return judge.tied_with_best and not judge.ruled_out


def _doubt(choice: Choice) -> str:
    """Being the best of these judges does not show that a judge is good enough."""
    if (name := _pick(choice)) is None:
        return ""
    kappa = choice.best.kappa if choice.best and choice.best.judge == name else choice.judges[name].kappa
    if kappa.low is None or kappa.low >= DEFAULT_FLOOR:
        return ""
    least = against(kappa.low, DEFAULT_FLOOR)
    return f"But on {counted(kappa.n, 'labelled item')}, the kappa of {name} could be as low as {least}."


def _one_for_all(criteria: Mapping[str, Choice]) -> Iterator[Block]:
    """Where the criteria name different judges, says whether one judge would do for all of them."""
    picks = {_pick(choice) for choice in criteria.values()}
    if len(picks) < 2 or None in picks:
        return
    first, *others = (
        [name for name, one in choice.judges.items() if _may_be_best(one) or name == _pick(choice)]
        for choice in criteria.values()
    )
    if names := [name for name in first if all(name in own for own in others)]:
        which = listed(names, joiner="or")
        yield Paragraph(f"If one judge must do every criterion, {which} is not shown to be worse on any.")
    else:
        yield Paragraph("No single judge is the best, or tied with the best, on every criterion.")


def _tone_and_badge(choice: Choice) -> tuple[str, str]:
    """The best of several weak judges does not get the all-clear."""
    if choice.best is None:
        return "not_known", BADGES["not_known"]
    if not choice.best_buy and all(j.ruled_out or not j.tied_with_best for j in choice.judges.values()):
        return "do_not_use", "None yet"
    if (choice.best.kappa.value or 0) < DEFAULT_FLOOR:
        return "caution", "Weak"
    if len(choice.judges) == 1:
        return "note", "One judge"
    return "use", "Best buy" if choice.best_buy else "Best"


def _summary(choice: Choice) -> Iterator[tuple[str, str]]:
    if choice.best is None:
        yield "Best", "none can be named on these labels"
        return
    picked = f", corrected for being the best of {len(choice.judges)}" * (len(choice.judges) > 1)
    yield "Best", f"{choice.best.judge}: kappa {with_n(choice.best.kappa)}{picked}"
    tied = [name for name, one in choice.judges.items() if one.tied_with_best and name != choice.best.judge]
    yield "Tied with it", listed(tied, 12) or "none"
    if choice.best_buy:
        yield "Best buy", choice.best_buy.reason
    elif all(judge.cost_per_1000_items is None for judge in choice.judges.values()):
        yield "Best buy", "unknown without costs. Give a run of judges with prices, or its export."
    else:
        yield "Best buy", "none: no judge with a known cost is shown to be good enough."
    cheapest = choice.cheapest_tied
    if cheapest and (
        not choice.best_buy or _cost(choice, cheapest.judge) < _cost(choice, choice.best_buy.judge)
    ):
        more = f"; about {cheapest.more_needed:,} more labels would settle it" if cheapest.more_needed else ""
        yield "Cheapest tied", cheapest.judge + more


def _cost(choice: Choice, judge: str) -> float:
    return choice.judges[judge].cost_per_1000_items or 0


def _standing(name: str, judge: Candidate, choice: Choice) -> str:
    if choice.best is None:
        return "not known"
    words = ["best" if choice.best.judge == name else "tied" if judge.tied_with_best else "worse"]
    words += ["best buy"] * (choice.best_buy is not None and choice.best_buy.judge == name)
    return ", ".join([*words, *([_RULED_OUT[judge.ruled_out]] if judge.ruled_out else [])])


def _shown(name: str, judge: Candidate) -> str:
    return f"{name} (hard items only)" if judge.hard_items_only else name


def _judges(choice: Choice) -> Iterator[Block]:
    rows = [
        [
            _shown(name, judge),
            _standing(name, judge, choice),
            cell(judge.kappa),
            "" if choice.best and choice.best.judge == name else cell(judge.shortfall),
            percent(judge.scored_share),
            plain(judge.cost_per_1000_items, dollars),
        ]
        for name, judge in choice.judges.items()
    ]
    yield table(["judge", "standing", "kappa", "below the best", "scored", "1,000 items"], rows, names=2)
    judges = choice.judges.values()
    if any(judge.kappa.basis == "population" for judge in judges):
        yield Paragraph("* Weighted to the population.", "quiet")
    if any(judge.hard_items_only for judge in judges):
        yield Paragraph(
            "A judge marked as seeing hard items only is a later step of a cascade. It also judged every "
            "labelled item, so its kappa is fair, but its cost and scored share come mostly from hard items.",
            "quiet",
        )
    yield from undefined_note(judge.kappa for judge in judges)


def _cascade(cascade: Cascade, *, several: bool) -> Iterator[Block]:
    yield Heading("Cascade", f"tested on {counted(cascade.n, 'labelled item')}")
    rows = [
        [step.judge, str(step.min_confidence), percent(step.asked_share), percent(step.share)]
        for step in cascade.steps
    ]
    if (rest := 1 - cascade.labelled_share) > 1e-9:
        rows.append(["left to people", "", percent(rest), percent(rest)])
    yield table(["step", "least confidence", "sees", "decides"], rows)
    same = " They are the same for every criterion." * several
    yield Paragraph(f"Paste these lines into the spec, and find new thresholds if a judge changes.{same}")
    yield Code(cascade.toml or "")


def _chart(choice: Choice) -> Iterator[Block]:
    def colour(name: str, judge: Candidate) -> str:
        if choice.best_buy and choice.best_buy.judge == name:
            return "green"
        return "red" if judge.ruled_out else "blue" if judge.tied_with_best else "quiet"

    judges = {name: judge for name, judge in choice.judges.items() if judge.kappa.value is not None}
    dots = [
        Point(cost, one.kappa, f"{name}: {interval(one.kappa)} at {dollars(cost)}", colour(name, one), shown)
        for name, one in judges.items()
        if (cost := one.cost_per_1000_items) is not None and (shown := _shown(name, one))
    ]
    used = {dot.colour for dot in dots} or {colour(*entry) for entry in judges.items()}
    legend = [LegendKey(key, text) for key, text in _KEYS.items() if key in used]
    chart: Chart
    if dots:
        unknown = [name for name, one in judges.items() if one.cost_per_1000_items is None]
        note = f"Left out because their cost is unknown: {listed(unknown)}." * bool(unknown)
        chart = NamedScatter(
            "Agreement against cost",
            dots,
            "cost of 1,000 items",
            "kappa with people",
            x_ticks=dollar_ticks,
            legend=legend,
            note=note,
        )
    else:
        rows = [(_shown(name, one), [Mark(one.kappa, colour(name, one))]) for name, one in judges.items()]
        chart = Intervals("Agreement with people", rows, "kappa with people", legend=legend, wide=True)
    if judges:
        yield chart
