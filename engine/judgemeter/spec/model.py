"""The spec as a whole, and its smaller sections."""

import re
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, PrivateAttr, model_validator

from judgemeter.errors import SpecError, did_you_mean
from judgemeter.spec.judges import Judge, Provider
from judgemeter.spec.presets import PRESETS, preset_name
from judgemeter.spec.rubric import Criterion, Label, Rubric
from judgemeter.spec.scale import Scale
from judgemeter.spec.section import Section, Text, problem

Sampled = Literal["random", "stratified", "by_human_label", "by_hand"]

# The export gives each extra field a column beside these.
_RESERVED_FIELDS = re.compile(
    "item_id|rater|criterion|rater_kind|trial|order|label|outcome|detail|rationale|reply|model_served|"
    "input_tokens|output_tokens|cost|latency|policy_id|policy_version|policy_owner|quote_found"
)


class Items(Section):
    path: Text | None = Field(default=None, description="The items file, relative to the spec.")
    id: Text | None = Field(default=None, description="Default: item_id, else id, else the row number.")
    stratum: Text | None = Field(
        default=None, description="Figures are also given for each value of this field."
    )
    cluster: Text | None = Field(default=None, description="Intervals resample whole values of this field.")
    sample_weight: Text | None = Field(
        default=None, description="Design weights. Default: a field of this name."
    )
    author: Text | None = Field(
        default=None, description="The field that names the model behind the judged text."
    )


class Humans(Section):
    path: Text | list[Text] = Field(default=[], description="Label files. Every rater in them is a person.")
    sampled: Sampled | None = Field(default=None, description="How the labelled items were drawn.")
    floor: float = Field(default=0.6, ge=0, le=1, description="The least kappa that people must reach.")

    @property
    def paths(self) -> list[str]:
        return [self.path] if isinstance(self.path, str) else self.path


class Policy(Section):
    id: str | None = Field(default=None, description="An item's policy_id replaces it.")
    version: str | None = Field(default=None, description="An item's policy_version replaces it.")
    owner: str | None = Field(default=None, description="An item's policy_owner replaces it.")
    eval_suite: str | None = Field(default=None, description="The suite that the policy is checked in.")
    unacceptable: str | None = Field(default=None, description="The behaviour that the policy forbids.")
    register_path: Text = Field(alias="register", description="The owner's record of current versions.")


class Gate(Section):
    metric: Text = Field(description="The figure to hold, such as kappa, recall or ceiling_gap.")
    judge: Text | None = Field(default=None, description="Default: every judge.")
    criterion: Text | None = Field(default=None, description="Default: every criterion.")
    label: Label | None = Field(default=None, description="For recall and precision: of which label.")
    against: Text | None = Field(default=None, description="people, baseline, trials or judges.")
    bins: list[float] = Field(default=[], description="For shift: hold each bucket of the old label.")
    min: float | None = Field(default=None, description="Held against the interval's lower bound.")
    max: float | None = Field(default=None, description="Held against the interval's upper bound.")

    @model_validator(mode="after")
    def _has_bound(self) -> Self:
        if self.min is None and self.max is None:
            raise problem("a gate needs min or max.")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise problem("min is above max, so nothing could pass.")
        return self


class Spec(Section):
    """What to judge, with which judges, against whose labels. Build one with `load_spec`."""

    name: str | None = Field(default=None, description="What pages and records call this spec.")
    calibration: Text | None = Field(default=None, description="The record that a passed gate wrote.")
    items: Items = Items()
    rubric: Rubric = Rubric()
    criteria: dict[Text, Criterion] = Field(default={})
    providers: dict[Text, Provider] = Field(default={})
    judges: dict[Text, Judge] = Field(default={})
    humans: Humans | None = None
    policy: Policy | None = None
    gates: list[Gate] = Field(default=[])

    _file: Path | None = PrivateAttr(None)

    @property
    def place(self) -> str:
        """What a message calls this spec."""
        return str(self._file or "the spec")

    @property
    def folder(self) -> Path:
        """What the spec's paths are relative to."""
        return self._file.parent if self._file else Path()

    @property
    def scales(self) -> dict[str, Scale]:
        return {name: criterion.scale for name, criterion in self.criteria.items()}

    @property
    def fallbacks(self) -> dict[str, str]:
        """Each fallback judge, and the judge that it stands in for."""
        return {judge.fallback: name for name, judge in self.judges.items() if judge.fallback}

    def locate(self, path: str) -> Path:
        return self.folder / Path(path).expanduser()

    def require(self, command: str, *sections: str) -> None:
        for section in sections:
            if not getattr(self, section):
                raise SpecError(f"{self.place}: `{command}` needs a [{section}] section. Add one.")

    @model_validator(mode="before")
    @classmethod
    def _name_presets(cls, data: Any) -> Any:
        """A provider that bears a preset's name is that preset, and needs no table of its own."""
        if not isinstance(data, dict):
            return data
        tables, judges = data.get("providers", {}), data.get("judges", {})
        if not isinstance(tables, dict) or not isinstance(judges, dict):
            return data
        named = [judge.get("provider") for judge in judges.values() if isinstance(judge, dict)]
        tables = tables | {n: {} for n in named if isinstance(n, str) and n not in tables and preset_name(n)}
        for name, table in tables.items():
            if isinstance(table, dict) and preset_name(str(name)):
                tables[name] = {"preset": name} | table
        return data | {"providers": tables}

    @model_validator(mode="after")
    def _judges_resolve(self) -> Self:
        for name, judge in self.judges.items():
            if judge.provider is not None and judge.provider not in self.providers:
                hint = did_you_mean(judge.provider, [*self.providers, *PRESETS])
                hint = hint or f" Add [providers.{judge.provider}]."
                raise problem(f'judges.{name}: "{judge.provider}" is not a provider or a preset.{hint}')
            if judge.fallback is None:
                continue
            if judge.fallback not in self.judges:
                hint = did_you_mean(judge.fallback, self.judges)
                raise problem(f'judges.{name}: the fallback "{judge.fallback}" is not a judge.{hint}')
            if self.judges[judge.fallback].fallback or self.fallbacks[judge.fallback] != name:
                raise problem(
                    f"judges.{name}: a fallback stands in for one judge and has no fallback itself."
                )
        return self

    @model_validator(mode="after")
    def _rubric_fits_criteria(self) -> Self:
        if "rationale" in self.criteria:
            raise problem('criteria: "rationale" is the judge\'s reason. Give the criterion another name.')
        for field in self.rubric.extra:
            if (
                _RESERVED_FIELDS.fullmatch(field)
                or field in self.criteria
                or self.rubric.extra.count(field) > 1
            ):
                raise problem(f'rubric.extra: the name "{field}" is taken. Choose another.')
        if self.rubric.pair and not any(criterion.swap for criterion in self.criteria.values()):
            raise problem('rubric.pair needs a criterion with swap, such as swap = [["A", "B"]].')
        without = [name for name, criterion in self.criteria.items() if not criterion.pattern]
        if len(without) < len(self.criteria) and self.rubric.parse_function:
            raise problem("pattern and rubric.parse_function are both set. Keep one.")
        if 0 < len(without) < len(self.criteria):
            raise problem(
                f"criteria.{without[0]} needs a pattern too: one reply is either JSON or free text."
            )
        return self
