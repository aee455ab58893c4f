"""Raters that are made of judges: a majority, or a cascade."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Self

from pydantic import Field, model_validator

from judgemeter.errors import did_you_mean
from judgemeter.spec.section import Section, Share, Text, option, problem

if TYPE_CHECKING:
    from judgemeter.spec.model import Spec


class JudgePanel(Section):
    judges: list[Text] = Field(description="The judges. In a cascade, list the cheapest first.")
    min_confidence: list[Share] | None = option(
        "Makes a cascade: the first judge whose confidence reaches its number decides."
    )

    @model_validator(mode="after")
    def _has_enough_judges(self) -> Self:
        if twice := [name for name in self.judges if self.judges.count(name) > 1]:
            raise problem(f'"{twice[0]}" is listed twice. List each judge once.')
        if len(self.judges) < (2 if self.min_confidence is None else 1):
            raise problem('a panel needs two or more judges. List them, as in judges = ["a", "b", "c"].')
        if self.min_confidence is not None and len(self.min_confidence) != len(self.judges):
            raise problem(
                f"min_confidence needs one number for each of the {len(self.judges)} judges, and has "
                f"{len(self.min_confidence)}. Write 0 for a last judge whose every verdict is to be taken."
            )
        return self


def later_judges(panels: Iterable[JudgePanel]) -> list[str]:
    """The judges that get only the hard items: later steps of a cascade that no panel needs on all."""
    panels = list(panels)
    on_all = {name for panel in panels for name in panel.judges[: 1 if panel.min_confidence else None]}
    return list(dict.fromkeys(name for panel in panels for name in panel.judges if name not in on_all))


def check_panels(spec: "Spec") -> None:
    for name, panel in spec.panels.items():
        if name.casefold() in map(str.casefold, spec.judges):
            raise problem(f'panels.{name}: a judge is called "{name}" too. Rename one of them.')
        # A spec without judges describes label files, whose raters are checked when they are read.
        for step, judge in enumerate(panel.judges if spec.judges else ()):
            _check_member(spec, name, judge, panel.min_confidence[step] if panel.min_confidence else 0)
        for criterion, scale in spec.scales.items():
            uncut = [judge for judge in panel.judges if not scale.cuts(judge)]
            if scale.range and 0 < len(uncut) < len(panel.judges):
                raise problem(
                    f"panels.{name}: only some of its judges have a threshold for {criterion}. "
                    f"Add {uncut[0]} to criteria.{criterion}.threshold."
                )
    for judge in later_judges(spec.panels.values()):
        if judge in spec.judges and (fallback := spec.judges[judge].fallback):
            raise problem(
                f"judges.{judge}: a later judge of a cascade cannot have a fallback. Remove it, and list "
                f'"{fallback}" next in the cascade, where it gets the items that {judge} does not decide.'
            )


def _check_member(spec: "Spec", name: str, judge: str, threshold: float) -> None:
    if judge not in spec.judges:
        hint = did_you_mean(judge, spec.judges)
        hint = hint or f" Choose from {', '.join(spec.judges)}, or add [judges.{judge}]."
        raise problem(f'panels.{name}: "{judge}" is not a judge.{hint}')
    if judge in spec.fallbacks:
        raise problem(
            f"panels.{name}: {judge} is the fallback of {spec.fallbacks[judge]}, so it gets few items. "
            "Take it out of the panel, or add a copy of it under another name."
        )
    if threshold and not spec.judges[judge].confidence:
        raise problem(
            f"panels.{name}: a cascade needs to know how sure {judge} is. Under [judges.{judge}], add "
            'confidence = "logprobs", "stated" or "trials".'
        )
