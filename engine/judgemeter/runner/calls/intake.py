"""Reads the items once and builds every prompt, so that a bad item is found before any call is paid for."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import anyio.lowlevel
import orjson

from judgemeter.errors import InputError, JudgemeterError, SpecError, did_you_mean
from judgemeter.judging.examples import read_examples
from judgemeter.judging.exposure import Exposure
from judgemeter.judging.parts import Prompt
from judgemeter.judging.policy import intake, read_register
from judgemeter.judging.prompt import Item, Prompter, swap_fields
from judgemeter.judging.replies.schema import extra_fields
from judgemeter.judging.replies.verdict import as_json
from judgemeter.results.notice import Notice
from judgemeter.results.wording import listed
from judgemeter.runner.calls.calls import Calls, View
from judgemeter.runner.calls.image_checks import ImageChecks
from judgemeter.spec.derive import TRIED_BEFORE_CALLS, check_results
from judgemeter.spec.identity.code import functions_of, given_callable
from judgemeter.spec.metrics import metric_warnings
from judgemeter.spec.model import Spec
from judgemeter.spec.resolved import ResolvedJudge, resolve_judges
from judgemeter.store.inputs import InputsDraft
from judgemeter.tables.cells import find_name
from judgemeter.tables.dataset import JudgeInfo
from judgemeter.tables.formats.records import TableLike, name_of, path_of
from judgemeter.tables.items.entries import read_entries
from judgemeter.tables.items.metadata import MetadataBuilder
from judgemeter.tables.items.read import ItemBatch
from judgemeter.tables.schema import POLICY_COLUMNS

# Each view with its prompter. A view that only functions judge needs none.
_Views = list[tuple[View, Prompter | None]]


class Intake:
    def __init__(self, spec: Spec, items: TableLike | None, command: str, *, strict: bool = False) -> None:
        """With `strict`, a mistake that would waste the calls is an error. Otherwise it is a warning."""
        spec.require(command, "criteria", "judges")
        if items is None and spec.items.path is None:
            raise SpecError(f'{spec.place}: `{command}` needs items. Add [items] with path = "items.jsonl".')
        self.warnings: list[Notice] = [*metric_warnings(spec)]
        check_results(spec.derivations, TRIED_BEFORE_CALLS)
        self._strict = strict
        self._spec = spec
        self._source = spec.locate(spec.items.path or "") if items is None else items
        self._register = read_register(spec)
        judges = resolve_judges(spec)
        self._images = ImageChecks(judges, planning=command == "plan")
        self._prompters: list[Prompter] = []
        self._exposures: dict[Prompter | str, tuple[Exposure, list[str]]] = {}
        for judge in judges:
            self._add_judge(judge)
        self.warnings += _unchecked_values(judges)
        self._keeps_item = any(j.settings.function or "quote" in extra_fields(spec, j.rubric) for j in judges)
        self._design = spec.items.model_dump(
            exclude={"each", "points", "path", "id", "worksheet", "image_folders"}, exclude_none=True
        )

    def _add_judge(self, judge: ResolvedJudge) -> None:
        spec = self._spec
        if judge.settings.model:
            prompter = next((one for one in self._prompters if one.rubric == judge.rubric), None)
            if prompter is None:
                self._prompters.append(prompter := Prompter(spec, judge.rubric, path_of(self._source)))
                self._exposures[prompter] = Exposure(spec, prompter, prompter.examples), []
            self._exposures[prompter][1].append(judge.name)
        elif judge.example_files:
            examples = read_examples(spec, judge.rubric, set())
            self._exposures[judge.name] = Exposure(spec, None, examples), [judge.name]

    def with_prompt_items(self, judges: Mapping[str, JudgeInfo]) -> dict[str, JudgeInfo]:
        """After `read`: the judges, each with the items that its prompt contains."""
        return dict(judges) | {
            name: replace(judges[name], in_prompt=exposure.items, errors_in_prompt=exposure.errors)
            for exposure, names in self._exposures.values()
            for name in names
        }

    async def read(self, calls: Calls, draft: InputsDraft | None = None) -> None:
        """Fills `calls`, and copies the items into `draft`."""
        spec = self._spec
        metadata = MetadataBuilder(keep=list(self._design.values()))
        views = [
            (view, next((p for p in self._prompters if p.rubric == view.rubric), None))
            for view in calls.views
        ]
        fields = [name for prompter in self._prompters for name in prompter.variables]
        fields += [name for view in calls.views for name in view.rubric.pair or ()]
        if spec.policy:
            fields += POLICY_COLUMNS
        for batch in read_entries(self._source, spec.items, fields=fields):
            self.warnings += batch.notices
            rows = await self._add(batch, calls, views)
            for exposure, _ in self._exposures.values():
                exposure.see(batch.ids, batch.rows)
            metadata.add(batch)
            if draft is not None:
                draft.add_items(rows)
            await anyio.lowlevel.checkpoint()
        calls.finish()
        self._check_worth_sending(calls)
        self.warnings += self._images.warnings()
        table = metadata.finish()
        for key, name in self._design.items():
            if len(table) and (name not in table.column_names or table[name].null_count == len(table)):
                hint = did_you_mean(name, set(table.column_names) - {name})
                raise SpecError(f'{spec.place}: items.{key} names "{name}", which no item has.{hint}')
        if draft is not None:
            draft.add_table("metadata", table)
            if images := self._images.table():
                draft.add_table("images", images)

    def _check_worth_sending(self, calls: Calls) -> None:
        place = self._spec.place
        if not calls.ids:
            message = f"{name_of(self._source)} holds no items. Add some."
            # A program may pass a table that its own filter has emptied, and that is a finished run.
            if path_of(self._source):
                self._refuse("no_items", InputError(message))
            else:
                self.warnings.append(Notice("no_items", message))
        if any(prompter.ignores_item for prompter in self._prompters):
            message = (
                f"{place}: the rubric uses no item field in its prompt or system message, so every item "
                "would get the same prompt. Write a field in double braces: {{ answer }}, not {answer}."
            )
            self._refuse("no_item_field", SpecError(message))
        if (each := self._spec.items.each) and not all(_may_show(one, each) for one in self._prompters):
            message = (
                f"{place}: the prompt does not use {each}, so all entries of an item would get the same "
                f"prompt. Write {{{{ {each} }}}}, which stands for one entry."
            )
            self._refuse("no_entry_field", SpecError(message))
        if rubric := next((prompter.rubric for prompter in self._prompters if prompter.dropped_system), None):
            key = "messages_column" if rubric.messages_column else "prompt_function"
            message = (
                f"{place}: rubric.system is not sent where {key} gives a system message of its own. "
                "Remove one of the two."
            )
            if rubric.messages_column:
                self._refuse("system_dropped", SpecError(message))
            else:
                self.warnings.append(Notice("system_dropped", message))

    def _refuse(self, code: str, error: JudgemeterError) -> None:
        if self._strict:
            raise error
        self.warnings.append(Notice(code, str(error)))

    async def _add(self, batch: ItemBatch, calls: Calls, views: _Views) -> list[tuple[Any, ...]]:
        rows = []
        for place, (item_id, item) in enumerate(zip(batch.ids, batch.rows, strict=True)):
            evidence = intake(self._spec, self._register, item)
            try:
                fields = as_json(item)
                contents: list[tuple[Prompt, Item | None]] = []
                for view, prompter in [] if evidence.review else views:
                    shown = swap_fields(item, view.rubric.pair or []) if view.swapped else item
                    prompt = await prompter.prompt(shown) if prompter else []
                    if prompter and not prompter.has_template and not view.swapped:
                        self._exposures[prompter][0].add_prompt(prompt)
                    if prompter and prompter.may_show_images:
                        calls.shows_images |= self._images.see(item_id, prompter, prompt)
                    contents.append((prompt, self._kept(shown, prompter)))
                calls.add(item_id, contents, fields)
            except InputError as error:
                raise InputError(f"{batch.place(place)}: {error}") from None
            except orjson.JSONEncodeError as error:
                raise InputError(f"{batch.place(place)}: this cannot be sent as JSON ({error}).") from None
            rows.append((item_id, fields, *evidence))
        return rows

    def _kept(self, item: Item, prompter: Prompter | None) -> Item | None:
        """The fields that go with a call. The reader needs those that the judge sees, to find quotations."""
        if self._keeps_item or prompter is None or "item" in prompter.variables:
            return item
        if prompter.rubric.prompt_function or prompter.rubric.messages_column:
            return item
        return {name: item[name] for name in sorted(prompter.variables) if name in item}


def _may_show(prompter: Prompter, field: str) -> bool:
    names = [*prompter.variables, *filter(None, [prompter.rubric.messages_column])]
    return bool(prompter.rubric.prompt_function or find_name(names, "item", field, field.partition(".")[0]))


def _unchecked_values(judges: list[ResolvedJudge]) -> Iterator[Notice]:
    for judge in judges:
        for key, name in functions_of(judge).items():
            if (given := given_callable(judge.spec, name)) and given.unchecked:
                yield Notice(
                    "values_unchecked",
                    f"The {key} of {judge.name} uses {listed(given.unchecked, 5)}, which it changes itself "
                    "or which cannot be compared. If you change that, run into a new directory.",
                )
