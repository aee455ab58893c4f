"""The spec as a whole, and its smaller sections."""

import re
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, PrivateAttr, SerializerFunctionWrapHandler, field_serializer, model_validator

from judgemeter.errors import SpecError, did_you_mean
from judgemeter.spec.callables import GivenCallable
from judgemeter.spec.derive import TRIED_ON_LOAD, Derivation, check_results, derivations_of, score_name
from judgemeter.spec.hosts.clouds import names_preset
from judgemeter.spec.hosts.presets import PRESETS, ResponseFormat, preset_name
from judgemeter.spec.judges import Judge, Provider
from judgemeter.spec.panels import JudgePanel, check_panels
from judgemeter.spec.resolved import ResolvedJudge
from judgemeter.spec.rubric import Criterion, Label, Rubric
from judgemeter.spec.scale import Scale
from judgemeter.spec.section import Section, Text, option, problem

Sampled = Literal["random", "stratified", "by_human_label", "by_hand"]

# The export gives each extra field a column beside these.
_RESERVED_FIELDS = re.compile(
    "item_id|rater|criterion|rater_kind|trial|order|label|outcome|detail|rationale|reply|model_served|"
    "input_tokens|output_tokens|cost|latency|policy_id|policy_version|policy_owner|quote_found"
)


class Items(Section):
    path: Text | None = option("The items file, relative to the spec.")
    id: Text | None = option("The field of ids. Default: item_id, else id, else the row number.")
    worksheet: Text | None = option("The sheet of a workbook to read.")
    stratum: Text | None = option("Figures are also given for each value of this field.")
    cluster: Text | None = option("Items that share a value of this field are resampled together.")
    sample_weight: Text | None = option("The field of design weights. Default: sample_weight.")
    author: Text | None = option("The field that names the model that wrote the judged text.")
    image_folders: list[Text] | None = option("Folders that images may lie under, besides the items file's.")
    each: Text | None = option("A list field, such as a checklist. Each entry is judged on its own.")
    points: Text | None = option("The field of an entry's points, such as checks.points. Default: 1 each.")


class Humans(Section):
    path: Text | list[Text] = option("Label files. Every rater in them is a person.", [])
    sampled: Sampled | None = option("How the labelled items were drawn.")
    floor: float = option("The lowest kappa among people at which a gate can pass.", 0.6, ge=0, le=1)
    id: Text | list[Text] | None = option("The column of item ids, or the columns of an id in parts.")
    rater_column: Text | None = option("The column that names each row's rater.")
    label_column: Text | list[Text] | None = option("The column of labels, or one for each criterion.")
    criterion_column: Text | None = option("The column that names each row's criterion.")
    column: Text | list[Text] | None = option("Raters' columns in a wide file, each as COL=RATER:CRITERION.")
    worksheet: Text | None = option("The sheet of a workbook to read.")

    @property
    def paths(self) -> list[str]:
        return [self.path] if isinstance(self.path, str) else self.path


class Policy(Section):
    id: str | None = option("The policy's id, for items with no policy_id field.")
    version: str | None = option("Its version, for items with no policy_version field.")
    owner: str | None = option("Its owner, for items with no policy_owner field.")
    eval_suite: str | None = option("The evaluation suite that checks the policy.")
    unacceptable: str | None = option("The behaviour that the policy forbids.")
    register_path: Text = Field(alias="register", description="A TOML file of each policy's current version.")


class Gate(Section):
    metric: Text = Field(description="The figure to check, such as kappa, recall or ceiling_gap.")
    judge: Text | None = option("The judge to check. Default: every judge.")
    criterion: Text | None = option("The criterion to check. Default: every criterion.")
    label: Label | None = option("The label whose recall or precision is checked.")
    stratum: Label | None = option('A value of items.stratum, or "*" for each. Default: all items together.')
    against: Text | None = option("What to compare with: people, baseline, trials or judges.")
    held_out: bool = option("Use only the held-out part of the sample.", False)
    bins: list[float] = option("For shift: cut points of the old label. Each range is checked.", [])
    systems: list[Label] = option(
        "For difference: two values of items.author. Default: against --baseline.", []
    )
    min: float | None = option("The interval's lower bound must reach this.")
    max: float | None = option("The interval's upper bound must not exceed this.")

    @model_validator(mode="after")
    def _has_bound(self) -> Self:
        if self.min is None and self.max is None:
            raise problem("a gate needs min or max.")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise problem("min is above max, so nothing could pass.")
        if self.held_out and self.metric == "difference":
            raise problem("difference compares systems on all their items. Remove held_out.")
        return self


class Spec(Section):
    """What to judge, with which judges, against whose labels. Build one with `load_spec`."""

    name: str | None = option("The name shown on pages and in records.")
    calibration: Text | None = option("The calibration record that `gate --record` wrote.")
    items: Items = Items()
    rubric: Rubric = Rubric()
    criteria: dict[Text, Criterion] = Field(default={})
    providers: dict[Text, Provider] = Field(default={})
    judges: dict[Text, Judge] = Field(default={})
    panels: dict[Text, JudgePanel] = Field(default={})
    humans: Humans | None = None
    policy: Policy | None = None
    gates: list[Gate] = Field(default=[])

    _file: Path | None = PrivateAttr(None)
    # A program's callables, by the names that stand for them in the spec, and the mapping that held them.
    _callables: dict[str, GivenCallable] = PrivateAttr({})
    _given: dict[str, Any] = PrivateAttr({})
    # `criteria` keeps only those that judges and people are asked. The derived ones are moved here.
    _derived: dict[str, Criterion] = PrivateAttr({})
    _derivations: list[Derivation] = PrivateAttr([])

    @property
    def all_criteria(self) -> dict[str, Criterion]:
        """The criteria that are asked, and then the derived ones."""
        return self.criteria | self._derived

    @property
    def derivations(self) -> list[Derivation]:
        return self._derivations

    @property
    def item_scores(self) -> list[str]:
        """The criteria under which whole checklists are scored."""
        return [score_name(name) for name, one in self.all_criteria.items() if one.flag and self.items.each]

    @property
    def place(self) -> str:
        """The spec's name in an error message."""
        return str(self._file or "the spec")

    @property
    def file(self) -> Path | None:
        return self._file

    @property
    def folder(self) -> Path:
        """What the spec's paths are relative to."""
        return self._file.parent if self._file else Path()

    @property
    def scales(self) -> dict[str, Scale]:
        return {name: criterion.scale for name, criterion in self.criteria.items()}

    @property
    def rubrics(self) -> dict[str, Rubric]:
        """The shared rubric, and the whole rubric of each judge that has its own, by the table's name."""
        own = {name: judge.rubric for name, judge in self.judges.items() if judge.rubric}
        return {"rubric": self.rubric} | {
            f"judges.{n}.rubric": self.rubric.overridden(r) for n, r in own.items()
        }

    @property
    def fallbacks(self) -> dict[str, str]:
        """Each fallback judge, and the judge that it stands in for."""
        return {judge.fallback: name for name, judge in self.judges.items() if judge.fallback}

    def locate(self, path: str) -> Path:
        return self.folder / Path(path).expanduser()

    # These four are kept for programs that use what `load_spec` returns. The engine asks ResolvedJudge.
    @property
    def free_text(self) -> bool:
        return self.rubric.free_text(self.criteria)

    def trials(self, judge: str) -> int:
        return ResolvedJudge(self, judge).trials

    def provider_of(self, judge: str) -> Provider:
        return ResolvedJudge(self, judge).provider

    def response_format(self, judge: str) -> ResponseFormat:
        return ResolvedJudge(self, judge).response_format

    def require(self, command: str, *sections: str) -> None:
        for section in sections:
            if not getattr(self, section):
                raise SpecError(f"{self.place}: `{command}` needs a [{section}] section. Add one.")

    @model_validator(mode="before")
    @classmethod
    def _name_presets(cls, data: Any) -> Any:
        """A provider that is named like a preset uses that preset, and needs no table of its own."""
        if not isinstance(data, dict):
            return data
        tables, judges = data.get("providers", {}), data.get("judges", {})
        if not isinstance(tables, dict) or not isinstance(judges, dict):
            return data
        named = [judge.get("provider") for judge in judges.values() if isinstance(judge, dict)]
        tables = tables | {n: {} for n in named if isinstance(n, str) and n not in tables and preset_name(n)}
        for name, table in tables.items():
            if isinstance(table, dict) and names_preset(str(name), table):
                tables[name] = {"preset": name} | table
        return data | {"providers": tables}

    @field_serializer("criteria", mode="wrap")
    def _with_derived(self, _: object, serialize: SerializerFunctionWrapHandler) -> Any:
        return serialize(self.all_criteria)

    @model_validator(mode="after")
    def _set_derived_apart(self) -> Self:
        try:
            self._derivations = derivations_of(self.all_criteria)
            check_results(self._derivations, TRIED_ON_LOAD)
        except SpecError as error:
            raise problem(str(error)) from None
        for name in [name for name, criterion in self.criteria.items() if criterion.derive]:
            self._derived[name] = self.criteria.pop(name)
        return self

    @model_validator(mode="after")
    def _checklist_fits(self) -> Self:
        if self.items.points and not self.items.each:
            raise problem('items.points needs the list whose entries have points. Add each = "checks".')
        if self.items.points and self.criteria and not self.item_scores:
            raise problem(
                'items.points needs labels that earn no points. Add flag = ["fail"] to a criterion.'
            )
        for name in self.item_scores:
            if name in self.all_criteria:
                raise problem(f'criteria: "{name}" is the name of the items\' score. Rename the criterion.')
            if any("score" in rubric.extra for rubric in self.rubrics.values()):
                raise problem('rubric.extra: a checklist already fills the column "score". Rename the field.')
        return self

    @model_validator(mode="after")
    def _check_names(self) -> Self:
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
                raise problem(f"judges.{name}: a fallback can serve only one judge, and cannot have its own.")
        check_panels(self)
        return self

    @model_validator(mode="after")
    def _scores_fit_judges(self) -> Self:
        clashes = {
            "score": any(criterion.range for criterion in self.criteria.values()) and "range",
            "confidence": any(judge.confidence for judge in self.judges.values()) and "a judge's confidence",
        }
        for field in (field for rubric in self.rubrics.values() for field in rubric.extra):
            if field in clashes and (key := clashes[field] or clashes["score"] or clashes["confidence"]):
                raise problem(
                    f'rubric.extra: with {key}, a run already fills the column "{field}". Rename the field.'
                )
        for name, criterion in self.criteria.items():
            for judge in criterion.scale.thresholds:
                if self.judges and judge not in self.judges:
                    hint = did_you_mean(judge, self.judges) or f" The judges are {', '.join(self.judges)}."
                    raise problem(f'criteria.{name}.threshold: "{judge}" is not a judge.{hint}')
        return self

    @model_validator(mode="after")
    def _rubric_fits_criteria(self) -> Self:
        if "rationale" in self.criteria:
            raise problem('criteria: "rationale" is reserved for the judge\'s reason. Rename the criterion.')
        without = [name for name, criterion in self.criteria.items() if not criterion.pattern]
        for key, rubric in self.rubrics.items():
            for field in rubric.extra:
                if _RESERVED_FIELDS.fullmatch(field) or [*self.criteria, *rubric.extra].count(field) > 1:
                    raise problem(f'{key}.extra: the name "{field}" is taken. Choose another.')
            if rubric.pair and not any(criterion.swap for criterion in self.criteria.values()):
                raise problem(f'{key}.pair needs a criterion with swap, such as swap = [["A", "B"]].')
            if rubric.pair and rubric.messages_column:
                raise problem(f"{key}: pair cannot swap fields inside ready messages. Use a prompt.")
            if len(without) < len(self.criteria) and rubric.parse_function:
                raise problem(f"pattern and {key}.parse_function are both set. Keep one.")
        if 0 < len(without) < len(self.criteria):
            raise problem(
                f"criteria.{without[0]} needs a pattern too: give every criterion a pattern, or none."
            )
        return self
