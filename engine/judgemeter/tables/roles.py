"""Adds panels to a Dataset, and marks the judges that saw only the hard items."""

from collections.abc import Mapping
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from judgemeter.spec.identity.fingerprint import digest
from judgemeter.spec.panels import JudgePanel, later_judges
from judgemeter.tables.dataset import Dataset, JudgeInfo
from judgemeter.tables.labels.in_prompt import ItemsInPrompt
from judgemeter.tables.panels import panel_rows
from judgemeter.tables.schema import HARD_ITEMS, PANEL, RATER_ROLE


def panel_info(panel: JudgePanel, parts: Mapping[str, str], judges: Mapping[str, JudgeInfo]) -> JudgeInfo:
    """A panel carries its judges' served models and code, so that a record of it goes stale with theirs."""
    members = {name: judges.get(name, JudgeInfo()) for name in panel.judges}
    return JudgeInfo(
        fingerprint=digest(parts) if parts else None,
        fingerprints=parts,
        models_served=tuple(
            f"{name}: {model}" for name, own in members.items() for model in own.models_served
        ),
        code={f"{key} of {name}": code for name, own in members.items() for key, code in own.code.items()},
        same_code=tuple(code for own in members.values() for code in own.same_code),
        wording=max(own.wording or 0 for own in members.values()) or None,
        in_prompt=tuple(dict.fromkeys(item for own in members.values() for item in own.in_prompt)),
        errors_in_prompt=tuple(item for own in members.values() for item in own.errors_in_prompt),
        role=PANEL,
        panel=panel,
    )


def with_panel_rows(dataset: Dataset) -> Dataset:
    """Works out the rows of every panel whose judges are known, in place of any rows that it has."""
    panels = {name: judge.panel for name, judge in dataset.judges.items() if judge.panel}
    if not panels:
        return dataset
    labels = dataset.labels.filter(pc.invert(pc.is_in(dataset.labels["rater"], pa.array(list(panels)))))
    judges, tables = with_roles(labels, dataset.judges), [labels]
    facts = [fact for fact in dataset.facts if not (isinstance(fact, ItemsInPrompt) and fact.judge in panels)]
    for name, panel in panels.items():
        rows, shown = panel_rows(labels, dataset.scales, name, panel), judges[name].in_prompt
        tables.append(rows.filter(pc.invert(pc.is_in(rows["item_id"], pa.array(shown, pa.string())))))
        facts += [ItemsInPrompt(name, shown)] if shown else []
    labels = pa.concat_tables(tables, promote_options="default")
    return replace(dataset, labels=labels, judges=judges, facts=tuple(facts))


def with_roles(labels: pa.Table, judges: Mapping[str, JudgeInfo]) -> dict[str, JudgeInfo]:
    """Marks each later judge of a cascade that lacks some items, and puts panels after the judges."""
    panels = {name: judge.panel for name, judge in judges.items() if judge.panel}
    found = {name: judge for name, judge in judges.items() if name not in panels}

    def count(name: str) -> int:
        shown = pa.array(found.get(name, JudgeInfo()).in_prompt, pa.string())
        ids = labels["item_id"].filter(pc.equal(labels["rater"], name))
        return len(pc.unique(pa.chunked_array([*ids.chunks, shown])))

    for name in later_judges(panels.values()):
        if count(name) < max(count(panel.judges[0]) for panel in panels.values() if name in panel.judges):
            found[name] = replace(found.get(name, JudgeInfo()), role=HARD_ITEMS)
    return found | {name: judges[name] for name in panels}


def with_role_column(labels: pa.Table, judges: Mapping[str, JudgeInfo]) -> pa.Table:
    """Marks an export's rows, so that the file reports as its run does."""
    roles = pa.array([judge.role for judge in judges.values()], pa.string())
    return labels.append_column(RATER_ROLE, roles.take(pc.index_in(labels["rater"], pa.array(list(judges)))))
