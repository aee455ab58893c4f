"""Reads the items once and builds every prompt, so that a bad item is found before any call is paid for."""

import re
from array import array
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import anyio.lowlevel
import orjson
import pyarrow as pa

from judgemeter.errors import InputError, JudgemeterError, SpecError, did_you_mean
from judgemeter.judging.examples import LabelledExample, read_examples
from judgemeter.judging.exposure import Exposure
from judgemeter.judging.policy import Evidence, intake, read_register
from judgemeter.judging.prompt import Prompter, swap_fields
from judgemeter.judging.replies.schema import extra_fields
from judgemeter.judging.replies.verdict import as_json
from judgemeter.results.notice import Notice
from judgemeter.results.wording import listed
from judgemeter.runner.calls.calls import Calls, View
from judgemeter.runner.calls.image_checks import ImageChecks
from judgemeter.runner.calls.spool import Contents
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

_RANDOM_TAG = re.compile(r"\{[{%](?:(?![%}]\}).)*\b(?:random|lipsum)\b", re.DOTALL)


class _Showing(NamedTuple):
    view: View
    # None for a view that only functions judge.
    prompter: Prompter | None
    # The fields that go with a call, or None for all. The reader needs those shown, to find quotations.
    kept: list[str] | None


@dataclass(frozen=True)
class Findings:
    """What reading the items has shown, besides the calls."""

    warnings: list[Notice]
    # For each judge, the items that its prompt contains, and those of them from an export of errors.
    in_prompt: dict[str, tuple[str, ...]]
    errors: dict[str, tuple[str, ...]]

    def with_prompt_items(self, judges: Mapping[str, JudgeInfo]) -> dict[str, JudgeInfo]:
        return {
            name: replace(
                one, in_prompt=self.in_prompt.get(name, ()), errors_in_prompt=self.errors.get(name, ())
            )
            for name, one in judges.items()
        }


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
        # None for a table in memory.
        self.file = path_of(self._source)
        self._register = read_register(spec)
        judges = resolve_judges(spec)
        self._images = ImageChecks(judges, planning=command == "plan")
        self._prompters: list[Prompter] = []
        self._exposures: dict[Prompter | str, tuple[Exposure, list[str]]] = {}
        self._examples: list[LabelledExample] = []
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
                self._prompters.append(prompter := Prompter(spec, judge.rubric, self.file))
                self._exposures[prompter] = Exposure(spec, prompter, prompter.examples), []
                self._examples += prompter.examples
            self._exposures[prompter][1].append(judge.name)
        elif judge.example_files:
            examples = read_examples(spec, judge.rubric, set())
            self._exposures[judge.name] = Exposure(spec, None, examples), [judge.name]
            self._examples += examples

    def recipe(self) -> object:
        """All that `read` depends on besides the items themselves, or None if that cannot be told.

        A user's function may read anything, and which file an image's path names depends on other files.
        """
        texts = [text for prompter in self._prompters for text in prompter.fixed_texts]
        if any(map(_RANDOM_TAG.search, texts)) or any(
            one.rubric.prompt_function or (one.has_template and one.may_show_images)
            for one in self._prompters
        ):
            return None
        spec = self._spec.model_dump(mode="json")
        return spec, self._spec.place, str(self.file), texts, self._examples, self._register, self.warnings

    @property
    def findings(self) -> Findings:
        """These are complete after `read`."""
        own = {name: exposure for exposure, names in self._exposures.values() for name in names}
        return Findings(
            self.warnings, {name: own[name].items for name in own}, {name: own[name].errors for name in own}
        )

    async def read(self, calls: Calls, draft: InputsDraft | None = None) -> None:
        """Fills `calls`, and copies the items into `draft`."""
        spec = self._spec
        metadata = MetadataBuilder(keep=list(self._design.values()))
        showings = list(map(self._showing, calls.views))
        fields = [name for prompter in self._prompters for name in prompter.variables]
        fields += [name for view in calls.views for name in view.rubric.pair or ()]
        if spec.policy:
            fields += POLICY_COLUMNS
        for batch in read_entries(self._source, spec.items, fields=fields):
            self.warnings += batch.notices
            as_read, evidence = await self._add(batch, calls, showings)
            for exposure, _ in self._exposures.values():
                exposure.see(batch.ids, batch.rows)
            metadata.add(batch)
            if draft is not None:
                draft.add_items(batch.ids, as_read, evidence)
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
            draft.add_table("calls", pa.table({"key": calls.keys}))
            if images := self._images.table():
                draft.add_table("images", images)

    def _check_worth_sending(self, calls: Calls) -> None:
        place = self._spec.place
        if not len(calls.ids):
            message = f"{name_of(self._source)} holds no items. Add some."
            # A program may pass a table that its own filter has emptied, and that is a finished run.
            if self.file:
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

    def _showing(self, view: View) -> _Showing:
        prompter = next((one for one in self._prompters if one.rubric == view.rubric), None)
        if self._keeps_item or prompter is None or "item" in prompter.variables or not prompter.has_template:
            return _Showing(view, prompter, None)
        return _Showing(view, prompter, sorted(prompter.variables))

    async def _add(
        self, batch: ItemBatch, calls: Calls, showings: list[_Showing]
    ) -> tuple[pa.Array, list[Evidence]]:
        """Returns each item as JSON, and what is known of its policy."""
        # What orjson returns takes several times its length in memory, so it is copied at once.
        texts, ends = bytearray(), array("q", [0])
        evidence = [intake(self._spec, self._register, item) for item in batch.rows]
        try:
            for item_id, item, policy in zip(batch.ids, batch.rows, evidence, strict=True):
                fields = as_json(item)
                contents: Contents = []
                for view, prompter, kept in () if policy.review else showings:
                    shown = swap_fields(item, view.rubric.pair or []) if view.swapped else item
                    prompt = await prompter.prompt(shown) if prompter else []
                    if prompter and prompter.may_show_images:
                        if not (prompter.has_template or view.swapped):
                            self._exposures[prompter][0].add_prompt(prompt)
                        calls.shows_images |= self._images.see(item_id, prompter, prompt)
                    if kept is not None:
                        shown = {name: shown[name] for name in kept if name in shown}
                    contents.append((prompt, shown))
                calls.add(item_id, contents, fields)
                texts += fields
                ends.append(len(texts))
        except InputError as error:
            raise InputError(f"{batch.place(len(ends) - 1)}: {error}") from None
        except orjson.JSONEncodeError as error:
            raise InputError(
                f"{batch.place(len(ends) - 1)}: this cannot be sent as JSON ({error})."
            ) from None
        column = pa.LargeStringArray.from_buffers(len(evidence), pa.py_buffer(ends), pa.py_buffer(texts))
        return column.cast(pa.string()), evidence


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
