"""Holds a gate to the held-out part of a sample."""

from collections.abc import Mapping

from judgemeter.analysis.gate.evidence import Evidence
from judgemeter.analysis.panel.panel import Panel
from judgemeter.analysis.panel.parts import sample_part
from judgemeter.errors import SpecError


def held_out_part(panel: Panel, place: str, *, keep_unlabelled: bool = False) -> Panel | str:
    """The held-out items with weights for the whole population, or the reason why they have none.

    A corrected rate needs `keep_unlabelled`, which is described under `sample_part`.
    """
    held = panel.sampling.held_out
    if held is None or not held.any():
        raise SpecError(
            f"{place}: a gate has held_out = true, but no item of {panel.criterion} is held out. Draw the "
            "sample with `judgemeter sample --held-out 0.3`, or give that sample with --items."
        )
    part = sample_part(panel, held, keep_unlabelled=keep_unlabelled)
    if part is None:
        return "a stratum of the sample has no held-out item. Draw every round with --held-out"
    return part


def recorded_panels(evidence: Evidence) -> Mapping[str, Panel]:
    """The panels that a calibration record describes: the held-out part, where a gate is held to it."""
    named = {gate.criterion for gate in evidence.spec.gates if gate.held_out}
    panels = dict(evidence.panels)
    for name, panel in evidence.panels.items():
        if {None, name} & named and panel.sampling.held_out is not None and panel.sampling.held_out.any():
            part = held_out_part(panel, evidence.spec.place)
            panels[name] = panel if isinstance(part, str) else part
    return panels
