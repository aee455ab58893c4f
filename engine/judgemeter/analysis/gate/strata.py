"""Splits the input of a gate with `stratum` into its strata."""

from dataclasses import replace

import numpy as np

from judgemeter.analysis.gate.imputation import MetricInput
from judgemeter.analysis.panel.panel import Panel
from judgemeter.analysis.panel.reference import given
from judgemeter.analysis.panel.sampling import NO_STRATUM
from judgemeter.errors import SpecError, did_you_mean
from judgemeter.results.wording import listed
from judgemeter.spec.model import Gate
from judgemeter.spec.scale import label_text

EACH = ("*", "each")


def chosen_strata(panel: Panel, gate: Gate, place: str) -> list[str]:
    """The strata that a gate with `stratum` covers."""
    wanted, members, names = label_text(gate.stratum), panel.sampling.members(), panel.sampling.stratum_names
    if not members:
        raise SpecError(
            f"{place}: a gate has `stratum`, but no field is named. Set items.stratum or --stratum."
        )
    if wanted not in names and wanted not in EACH:
        hint = did_you_mean(wanted, names) or f' There are: {listed(names, 10)}. Write "*" for each.'
        raise SpecError(f'{place}: a gate matches nothing: there is no stratum "{wanted}".{hint}')
    return [wanted] if wanted in names else [*members]


def by_stratum(data: MetricInput | str, gate: Gate, place: str) -> dict[str | None, MetricInput | str]:
    if gate.stratum is None or isinstance(data, str):
        return {None: data}
    panel = data.panel
    chosen, members = chosen_strata(panel, gate, place), panel.sampling.members()
    # A labelled item that no judge was given has no known stratum, so it is a missing verdict in each.
    unjudged = np.logical_and.reduce([~given(panel, judge) for judge in panel.all_judges])
    unknown = members.get(NO_STRATUM, np.empty(0, np.intp))
    strays = unknown[unjudged[unknown]] if data.judge and len(members) > 1 else unknown[:0]
    if len(strays) == len(unknown):
        members.pop(NO_STRATUM, None)
    return {
        name: replace(data, panel=panel.take(np.union1d(members[name], strays)))
        if name in members
        else "the stratum has no items"
        for name in chosen
        if name in members or name == label_text(gate.stratum)
    }
