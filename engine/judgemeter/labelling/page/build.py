"""Builds a person's page, with its items, style and script inside."""

import base64
import hashlib
import html
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

import orjson

from judgemeter.judging.template import rubric_templates
from judgemeter.labelling.draw import shuffled
from judgemeter.labelling.page.identity import PageData, Sample, digest
from judgemeter.labelling.page.keys import label_keys
from judgemeter.labelling.page.pair import is_under, shown_pair
from judgemeter.labelling.tasks import design_keys
from judgemeter.spec.load import prompt_template
from judgemeter.spec.rubric import Criterion
from judgemeter.tables.formats.rows import FileRow
from judgemeter.tables.items.entries import item_of
from judgemeter.tables.items.read import field_of

# Each script uses only those before it.
_SCRIPTS = ("base", "store", "item", "questions", "file", "keys", "page")


class Pages:
    """The pages of one sample. `visible` holds its rows without the values that people must not see."""

    def __init__(self, sample: Sample, visible: dict[str, FileRow]) -> None:
        self._sample, self._visible, spec = sample, visible, sample.spec
        self._keys = design_keys(sample.rows)
        self._rubric = next((r for r in spec.rubrics.values() if r.prompt or r.prompt_file), spec.rubric)
        self._templates = rubric_templates(spec, self._rubric)
        self.pair = shown_pair(spec, sample.shown, "".join(one.outline() for one in self._templates if one))

    def html(self, rater: str, path: Path, seed: int) -> bytes:
        spec = self._sample.spec
        rubrics: dict[tuple[tuple[str, str], ...], int] = {}
        criteria = [_criterion(name, criterion) for name, criterion in spec.criteria.items()]
        groups: dict[str, list[str]] = {}
        for entry in self._sample.rows:
            groups.setdefault(item_of(entry) if spec.items.each else entry, []).append(entry)
        tasks = [
            task
            for item in shuffled(groups, f"label {seed} {rater}")
            for task in self._tasks(rater, item, groups[item], rubrics)
        ]
        policy = spec.policy.unacceptable if spec.policy else None
        texts = [policy, self._rubric.system, prompt_template(spec, self._rubric)]
        wording = digest([criteria, texts, self._sample.shown])
        data = {"rater": rater, "criteria": criteria, "rubrics": [*rubrics], "wording": wording}
        return _filled(spec.name, rater, data | self._sample.identity(rater, path) | {"tasks": tasks})

    def _tasks(self, rater: str, item: str, entries: list[str], rubrics: dict[Any, int]) -> list[PageData]:
        """A task for each entry of a checklist, or for the item. The first holds the fields they share."""
        each, rows, shown = self._sample.spec.items.each, self._sample.rows, self._sample.shown
        # The seed has no part in this, so that a note on "the left one" stays true on a page written again.
        swapped = self.pair.swaps and int(digest([rater, item]), 16) % 2 == 1
        swapped = swapped and all(side in rows[entries[0]] for side in self.pair.sides)
        own = [name for name in shown if each and is_under(name, each)]
        tasks: list[PageData] = []
        for entry in entries:
            row = self._turned(rows[entry]) if swapped else rows[entry]
            task: PageData = {"item_id": entry, "key": self._keys.get(entry), "swapped": swapped}
            task["rubric"] = rubrics.setdefault(self._sections(row), len(rubrics))
            if each:
                task |= {"group": item, "entry": self._fields(own, [entry], swapped)}
            tasks.append(task)
        tasks[0]["fields"] = self._fields([name for name in shown if name not in own], entries, swapped)
        return tasks

    def _fields(self, names: list[str], entries: list[str], swapped: bool) -> list[PageData]:
        rows = [self._turned(self._visible[e]) if swapped else self._visible[e] for e in entries]
        fields = []
        for name in names:
            value = next((value for row in rows if (value := field_of(row, name)) is not None), None)
            side = self.pair.side(name)
            if value is not None or side is not None:
                blocks = self._sample.content.blocks(value)
                fields.append({"name": self.pair.caption(name), "side": side, "blocks": blocks})
        return fields

    def _turned(self, row: FileRow) -> FileRow:
        first, second = self.pair.sides
        return {**row, first: row.get(second), second: row.get(first)}

    def _sections(self, row: FileRow) -> tuple[tuple[str, str], ...]:
        """The rubric as it applies to the item, each section with its caption."""
        policy, (system, prompt) = self._sample.spec.policy, self._templates
        sections = [
            ("Unacceptable under the policy", policy.unacceptable if policy else None),
            ("Instructions", self.pair.in_rubric(system.outline(row)) if system else None),
            ("Task", self.pair.in_rubric(prompt.outline(row)) if prompt else None),
            ("Version", self._rubric.version),
        ]
        return tuple((caption, text) for caption, text in sections if text)


def _criterion(name: str, criterion: Criterion) -> PageData:
    scored = criterion.scale.people_score
    labels = () if scored else criterion.scale.labels
    return {
        "name": name,
        "description": criterion.description,
        "labels": labels,
        "keys": label_keys(labels),
        "range": criterion.range if scored else None,
        "mirror": criterion.swap == "mirror",
        "swap": [*criterion.swapped.items()],
    }


def _filled(title: str | None, rater: str, data: PageData) -> bytes:
    def asset(name: str) -> str:
        return files(__package__).joinpath(f"assets/{name}").read_text("utf-8")

    script = '"use strict";\n' + "\n".join(asset(f"{name}.js") for name in _SCRIPTS)
    filled = Template(asset("page.html")).substitute(
        title=html.escape(title or "Labelling"),
        rater=html.escape(rater),
        style=asset("page.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        data=orjson.dumps(data).decode().replace("<", "\\u003c"),
    )
    return filled.encode()
