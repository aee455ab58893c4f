"""Finds the items that the spec's prompts contain, for judges whose verdicts come from a label file."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from judgemeter.errors import JudgemeterError
from judgemeter.results.notice import Notice
from judgemeter.results.wording import listed
from judgemeter.sources.label_files.people import items_of
from judgemeter.spec.model import Spec
from judgemeter.spec.resolved import resolve_judges
from judgemeter.spec.rubric import Rubric
from judgemeter.tables.dataset import Dataset, JudgeInfo
from judgemeter.tables.formats.records import TableLike
from judgemeter.tables.items.entries import read_entries
from judgemeter.tables.labels.in_prompt import without_prompt_items
from judgemeter.tables.labels.stack import rater_kinds


@dataclass(frozen=True)
class ExamplesUnchecked:
    judges: tuple[str, ...]
    why: str

    def warnings(self) -> Iterator[Notice]:
        yield Notice(
            "examples_unchecked", f"The figures of {listed(self.judges)} may include examples. {self.why}"
        )


def without_spec_examples(dataset: Dataset, spec: Spec, items: TableLike | None) -> Dataset:
    """A run and its export keep their own record, because the spec's prompt may be newer than theirs."""
    found = {}
    items = items_of(spec) if items is None else items
    for rubric, names in _rubrics(dataset, spec):
        try:
            shown, errors = _shown(spec, rubric, items)
        except JudgemeterError as error:
            # A label file can be read without the prompt's files, so only declared examples are missed.
            if rubric.examples:
                dataset = dataset.with_facts(ExamplesUnchecked(tuple(names), str(error)))
            continue
        for name in names if shown else ():
            found[name] = replace(
                dataset.judges.get(name, JudgeInfo()), in_prompt=shown, errors_in_prompt=errors
            )
    return without_prompt_items(replace(dataset, judges={**dataset.judges, **found})) if found else dataset


def _rubrics(dataset: Dataset, spec: Spec) -> list[tuple[Rubric, list[str]]]:
    """Each rubric with the judges that use it. In a spec without judges, every judge uses [rubric]."""
    names = [
        name
        for name, kind in rater_kinds(dataset.labels).items()
        if kind == "llm" and name not in spec.panels and not _is_from_run(dataset.judges.get(name))
    ]
    if not names:
        return []
    if not spec.judges:
        return [(spec.rubric, names)]
    groups: dict[str, tuple[Rubric, list[str]]] = {}
    for judge in resolve_judges(spec):
        if judge.name in names and (judge.settings.model or judge.example_files):
            groups.setdefault(repr(judge.rubric), (judge.rubric, []))[1].append(judge.name)
    return list(groups.values())


def _is_from_run(judge: JudgeInfo | None) -> bool:
    return judge is not None and bool(
        judge.fingerprint or judge.models_served or judge.in_prompt or judge.role
    )


def _shown(spec: Spec, rubric: Rubric, items: TableLike | None) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The items in the prompt, and the errors among them. A prompt function is not run to find any."""
    # These load Jinja, which a report without a spec does not need.
    from judgemeter.judging.examples import read_examples
    from judgemeter.judging.exposure import Exposure
    from judgemeter.judging.prompt import Prompter

    prompter = Prompter(spec, rubric) if rubric.prompt or rubric.prompt_file else None
    examples = prompter.examples if prompter else read_examples(spec, rubric, set())
    exposure = Exposure(spec, prompter, examples)
    if items is not None and (prompter or examples):
        for batch in read_entries(items, spec.items):
            exposure.see(batch.ids, batch.rows)
    shown = dict.fromkeys([*exposure.items, *(one.item_id for one in examples if one.item_id)])
    return tuple(shown), exposure.errors
