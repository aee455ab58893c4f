"""A plan as blocks."""

from collections.abc import Iterator

from judgemeter.blocks.cells import warning_blocks
from judgemeter.blocks.text import Block, Heading, Paragraph, table
from judgemeter.results.plan import Plan
from judgemeter.results.wording import counted, dollars, duration


def plan_blocks(plan: Plan) -> Iterator[Block]:
    cost = "at an unknown cost" if plan.cost is None else f"about {dollars(plan.cost)}"
    time = "within 24 h, at batch prices" if plan.batch else f"about {duration(plan.seconds)}"
    yield Heading(
        "Plan", f"{counted(plan.calls, 'call')} on {plan._unit.counted(plan.items)}, {cost}, {time}"
    )
    rows = [
        [
            name,
            f"{judge.calls:,}",
            f"{judge.input_tokens:,}",
            f"{judge.output_tokens:,}",
            dollars(judge.cost),
            "" if judge.cost_at_most is None else dollars(judge.cost_at_most),
        ]
        for name, judge in plan.judges.items()
    ]
    yield table(["judge", "calls", "tokens in", "tokens out", "cost", "cost at the output cap"], rows)
    if plan.providers:
        rows = [
            [name, own.limit, f"{own.calls:,}", duration(own.seconds)] for name, own in plan.providers.items()
        ]
        yield table(["provider", "tightest limit", "calls", "time"], rows, 2)
    if plan.done:
        yield Paragraph(f"The run directory already holds {counted(plan.done, 'more call')}.", "note")
    if plan.human_review:
        yield Paragraph(
            f"Sent to human review without a call: {plan._unit.counted(plan.human_review)}.", "note"
        )
    yield Paragraph(
        f"These are estimates: four bytes a token, {plan.latency:g} s a call (--latency), replies of a set "
        "length (--output-tokens) and no prompt caching. Reasoning models write far more. "
        "`bench` measures all of it.",
        "quiet",
    )
    yield from _label_budgets(plan)
    yield from warning_blocks(plan.warnings)


def _label_budgets(plan: Plan) -> Iterator[Block]:
    yield Heading("Labels from people", "how many positives each bound needs, at two-sided 95%")
    rows = [
        [
            f"{budget.metric}{f' of {budget.label}' if budget.label else ''} >= {budget.target:g}",
            method,
            *map(str, counts),
        ]
        for budget in plan.label_budgets
        for method, counts in (("Wilson", budget.wilson), ("Clopper-Pearson", budget.clopper_pearson))
    ]
    yield table(["bound", "interval", "no miss", "1 miss", "2 misses", "3 misses"], rows, 2)
    for budget in plan.label_budgets:
        judge = f"A judge whose true {budget.metric} is {budget.true_value:g}"
        if budget.for_power is None:
            yield Paragraph(f"{judge} cannot be expected to pass {budget.target:g}.", "caution")
        else:
            chance = f"to pass {budget.target:g} with a chance of {budget.power:.0%} or more"
            yield Paragraph(f"{judge} needs {budget.for_power:,} positives {chance}.", "note")
    kappa = plan.kappa_budget
    yield Paragraph(
        f"A kappa near {kappa.kappa:g} needs about {kappa.items:,} labelled items for an interval "
        f"{kappa.width:g} wide, if {kappa.prevalence:.0%} of them are failures.",
        "note",
    )
