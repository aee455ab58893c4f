"""What `init`, `sample` and `label` print when they are done."""

import shlex
from collections.abc import Iterable

from judgemeter.blocks.text import Block, Fields, Paragraph, Table
from judgemeter.results.init import Starter
from judgemeter.results.label import Labelling
from judgemeter.results.notice import Notice
from judgemeter.results.sample import Sample
from judgemeter.tables.cells import listed


def starter_blocks(starter: Starter, *, simulated: bool) -> list[Block]:
    spec = shlex.quote(starter.spec)
    steps = [("See the prompt", f"judgemeter plan {spec}"), ("Judge", f"judgemeter run {spec} --out run")]
    if simulated:
        steps.insert(1, ("Start the simulated judge", "judgemeter sim    (in another terminal)"))
    return [
        Paragraph(f"Wrote {listed(starter.written)}."),
        Paragraph(
            f"The prompt shows {listed(starter.fields)} of the {starter.item_count:,} items in "
            f"{starter.items}. Edit the rubric and the labels to say what you want judged."
        ),
        Fields(steps),
    ]


def sample_blocks(sample: Sample) -> list[Block]:
    rows = [
        [name, f"{s.population:,}", f"{s.drawn:,}", f"{s.drawn / sample.size:.0%}", f"{s.weight:,.2f}"]
        for name, s in sample.strata.items()
    ]
    left_out = f", leaving out {sample.excluded:,} drawn before" if sample.excluded else ""
    held = f"{sample.held_out or 0:,} items. A gate with held_out = true uses them alone."
    return [
        Paragraph(f"Drew {sample.size:,} of {sample.population:,} items into {sample.path}{left_out}."),
        Table(["stratum", "population", "drawn", "share", "weight"], rows),
        Fields(
            [
                ("Frozen", f"seed {sample.seed}, content hash {sample.content_hash}"),
                *([("Held out", held)] if sample.held_out else []),
                ("Next", f"judgemeter label SPEC {shlex.quote(sample.path)} --rater NAME --rater NAME"),
                ("Under [humans]", f'sampled = "{sample.sampled}"'),
                *([("Under [items]", f'cluster = "{sample.cluster}"')] if sample.cluster else []),
            ]
        ),
        *_cautions(sample.warnings),
    ]


def labelling_blocks(labelling: Labelling, *, sheet: bool) -> list[Block]:
    fields = [("Shown", listed(labelling.shown)), ("Hidden", listed(labelling.hidden) or "nothing")]
    task = "fill in the label column" if sheet else "open it in a browser, label, and download their labels"
    hard = any(warning.code == "hard_items" for warning in labelling.warnings)
    then = " Then list the files that they return under [humans] in the spec."
    return [
        Paragraph(f"Wrote {labelling.items:,} items for each person."),
        Fields([*labelling.files.items(), *fields]),
        Paragraph(f"Send each person their file, and ask them to {task}.{'' if hard else then}"),
        *_cautions(labelling.warnings),
    ]


def _cautions(warnings: Iterable[Notice]) -> list[Block]:
    return [Paragraph(warning.message, "caution") for warning in warnings]
