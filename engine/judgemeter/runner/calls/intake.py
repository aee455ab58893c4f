"""One pass over the items before any call is paid for: every prompt is built, and every fault is found."""

from typing import Any

import anyio.lowlevel
import orjson

from judgemeter.errors import InputError, SpecError, did_you_mean
from judgemeter.judging.policy import intake, read_register
from judgemeter.judging.prompt import Item, Prompter, swap_fields
from judgemeter.judging.schema import extra_fields
from judgemeter.judging.verdict import as_json
from judgemeter.results.notice import Notice
from judgemeter.runner.calls.calls import Calls, Content
from judgemeter.spec.model import Spec
from judgemeter.store.inputs import InputsDraft
from judgemeter.tables.formats.records import TableLike
from judgemeter.tables.items.metadata import MetadataBuilder
from judgemeter.tables.items.read import ItemBatch, read_items
from judgemeter.tables.schema import POLICY_COLUMNS


class Intake:
    def __init__(self, spec: Spec, items: TableLike | None, command: str) -> None:
        spec.require(command, "criteria", "judges")
        if items is None and spec.items.path is None:
            raise SpecError(f'{spec.place}: `{command}` needs items. Add [items] with path = "items.jsonl".')
        self.warnings: list[Notice] = []
        self._spec = spec
        self._source = spec.locate(spec.items.path or "") if items is None else items
        self._register = read_register(spec)
        functions = [judge.function is not None for judge in spec.judges.values()]
        self._prompter = None if all(functions) else Prompter(spec)
        self._keeps_item = any(functions) or "quote" in extra_fields(spec)
        self._design = spec.items.model_dump(exclude={"path", "id"}, exclude_none=True)

    async def read(self, calls: Calls, draft: InputsDraft | None = None) -> None:
        """Fills `calls`, and copies the items into `draft`."""
        spec = self._spec
        metadata = MetadataBuilder(keep=list(self._design.values()))
        fields = [*(self._prompter.fields if self._prompter else ()), *(spec.rubric.pair or ())]
        if spec.policy:
            fields += POLICY_COLUMNS
        for batch in read_items(self._source, spec.items.id, fields=fields):
            self.warnings += batch.notices
            rows = await self._add(batch, calls)
            metadata.add(batch)
            if draft is not None:
                draft.add_items(rows)
            await anyio.lowlevel.checkpoint()
        calls.finish()
        table = metadata.finish()
        for key, name in self._design.items():
            if len(table) and (name not in table.column_names or table[name].null_count == len(table)):
                hint = did_you_mean(name, set(table.column_names) - {name})
                raise SpecError(f'{spec.place}: items.{key} names "{name}", which no item has.{hint}')
        if draft is not None:
            draft.add_table("metadata", table)

    async def _add(self, batch: ItemBatch, calls: Calls) -> list[tuple[Any, ...]]:
        rows = []
        for place, (item_id, item) in enumerate(zip(batch.ids, batch.rows, strict=True)):
            evidence = intake(self._spec, self._register, item)
            try:
                fields = as_json(item)
                calls.add(item_id, [] if evidence.review else await self._contents(item), fields)
            except InputError as error:
                raise InputError(f"{batch.place(place)}: {error}") from None
            except orjson.JSONEncodeError as error:
                raise InputError(f"{batch.place(place)}: this cannot be sent as JSON ({error}).") from None
            rows.append((item_id, fields, *evidence))
        return rows

    async def _contents(self, item: Item) -> list[Content]:
        pair, prompter = self._spec.rubric.pair, self._prompter
        return [
            Content(await prompter.messages(shown) if prompter else None, shown if self._keeps_item else None)
            for shown in ([item, swap_fields(item, pair)] if pair else [item])
        ]
