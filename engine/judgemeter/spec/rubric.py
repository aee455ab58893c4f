"""The sections that say what is judged: the rubric and its criteria."""

import re
from functools import cached_property
from typing import Annotated, Literal, Self

from pydantic import Field, ValidationError, ValidatorFunctionWrapHandler, field_validator, model_validator

from judgemeter.errors import did_you_mean
from judgemeter.spec.scale import MAX_LABELS, Scale, Weights, label_key, label_text
from judgemeter.spec.section import FunctionName, Section, Text, option, problem
from judgemeter.spec.thresholds import threshold_labels, threshold_problem

Label = bool | int | float | str
Cuts = float | Annotated[list[float], Field(min_length=1, max_length=MAX_LABELS - 1)]
Trials = Annotated[int, Field(ge=1, le=1000)]

PROMPT_KEYS = ("prompt", "prompt_file", "prompt_function", "messages_column")


class Rubric(Section):
    version: str | None = option("Shown beside every score. Change it when the prompt changes.")
    system: str | None = option("The system message; a Jinja2 template.")
    prompt: Text | None = option("The user message; a Jinja2 template over item fields.")
    prompt_file: Text | None = option("A file that holds the prompt template.")
    prompt_function: FunctionName | None = option("A module:name that turns an item into a prompt.")
    messages_column: Text | None = option("An item field that holds the chat messages to send.")
    examples: Text | list[Text] | None = option("Files of labelled items to show in the prompt.")
    parse_function: FunctionName | None = option("A module:name that turns a reply into labels.")
    extra: list[Text] = option("More reply fields to ask for. They are stored, not scored.", [])
    pair: Annotated[list[Text], Field(min_length=2, max_length=2)] | None = option(
        "Two item fields; each item is also judged with them swapped."
    )
    trials: Trials = option("How many times each call is made.", 1)
    wording: Literal[1, 2] | None = option(
        "The version of the words added to prompts. Default: that of the run or its record, else 2."
    )

    @property
    def example_files(self) -> list[str]:
        return [self.examples] if isinstance(self.examples, str) else self.examples or []

    def overridden(self, own: "Rubric") -> "Rubric":
        """This rubric with the keys that `own` sets. A prompt of any kind replaces a prompt of any other."""
        changes = own.model_dump(exclude_unset=True)
        if any(changes.get(key) for key in PROMPT_KEYS):
            changes = dict.fromkeys(PROMPT_KEYS) | changes
        return self.model_copy(update=changes)

    def free_text(self, criteria: dict[str, "Criterion"]) -> bool:
        """Whether replies are read by patterns or by the user's parser, and not as JSON."""
        return bool(self.parse_function) or any(criterion.pattern for criterion in criteria.values())

    @model_validator(mode="after")
    def _one_prompt(self) -> Self:
        given = [key for key in PROMPT_KEYS if getattr(self, key) is not None]
        if len(given) > 1:
            raise problem(f"{' and '.join(given)} are both set. Keep one.")
        if self.pair and self.pair[0] == self.pair[1]:
            raise problem("pair names one field twice. Name the two fields to swap.")
        if self.pair and self.messages_column:
            raise problem("pair cannot swap fields inside ready messages. Use prompt or prompt_function.")
        return self


class Criterion(Section):
    labels: Annotated[list[Label], Field(max_length=MAX_LABELS)] = option(
        "The scale, in order: text or numbers. With range, leave it out if people give scores too.", []
    )
    description: str | None = option("What the criterion asks; shown to judges and people.")
    ordered: bool | None = option("Whether labels have an order. Default: true only for numbers.")
    weights: Weights | None = option("Kappa's weights. Default: quadratic where ordered.")
    flag: list[Label] = option("The labels that count as a defect.", [])
    high_is_better: bool = option("For `rank`: whether a higher mean is the better one.", True)
    not_applicable: Label | None = option("The label that means the question does not apply.")
    tolerance: Annotated[float, Field(ge=0)] | None = option("Labels this close count as near agreement.")
    pattern: Text | None = option("A regular expression whose first group is the label in a reply.")
    swap: Literal["mirror"] | list[Annotated[list[Label], Field(min_length=2, max_length=2)]] | None = option(
        'The labels that trade places when rubric.pair is swapped, as in [["A", "B"]], or "mirror".'
    )
    range: Annotated[list[float], Field(min_length=2, max_length=2)] | None = option(
        "Judges give a score from the first number to the second, in place of a label."
    )
    threshold: Cuts | dict[Text, Cuts] | None = option(
        "A score at or above it is the high label. A list cuts an ordered scale; a table is by judge."
    )
    high: Label | None = option("The label of high scores. Default: the one not flagged, or else the last.")
    derive: Text | None = option(
        "A Jinja expression over other criteria. It gives the label, and nobody is asked."
    )

    @field_validator("swap", mode="wrap")
    @classmethod
    def _swap_has_a_known_form(cls, value: object, validate: ValidatorFunctionWrapHandler) -> object:
        try:
            return validate(value)
        except ValidationError:
            raise problem('this must be pairs of labels, such as [["A", "B"]], or "mirror".') from None

    @cached_property
    def scale(self) -> Scale:
        by_judge = self.threshold if isinstance(self.threshold, dict) else {}
        cuts = () if isinstance(self.threshold, dict) else _cuts(self.threshold)
        bare = Scale(tuple(map(label_text, self.labels)) or (threshold_labels(len(cuts)) if cuts else ()))
        ordered = self.ordered
        if ordered is None:
            ordered = bare.numeric or self.weights in ("linear", "quadratic")
        return Scale(
            labels=bare.labels,
            ordered=ordered,
            weights=self.weights or ("quadratic" if ordered else "none"),
            flag=tuple(_declared(bare, label, "flag") for label in self.flag),
            tolerance=self.tolerance,
            not_applicable=None
            if self.not_applicable is None
            else _declared(bare, self.not_applicable, "not_applicable"),
            range=None if self.range is None else tuple(self.range),
            threshold=cuts,
            thresholds={judge: list(_cuts(own)) for judge, own in by_judge.items()},
            high=None if self.high is None else _declared(bare, self.high, "high"),
            people_score=not self.labels,
        )

    @cached_property
    def swapped(self) -> dict[str, str]:
        """What each label means once the pair is back in its original order. Others do not change."""
        scale = self.scale
        if self.swap == "mirror":
            line = [label for label in scale.labels if label != scale.not_applicable]
            return dict(zip(line, reversed(line), strict=True))
        turned: dict[str, str] = {}
        for pair in self.swap or []:
            first, second = (_declared(scale, label, "swap") for label in pair)
            if turned.setdefault(first, second) != second or turned.setdefault(second, first) != first:
                raise problem("swap pairs one label with two others. Name each label once.")
        return turned

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.derive and (self.pattern or self.range or not self.labels):
            raise problem(
                "derive works out a label from other labels. It needs labels, and no pattern or range."
            )
        if not self.labels and self.range is None:
            raise problem('labels is missing. Add labels = ["pass", "fail"], or range = [0, 1] for scores.')
        if len(self.labels) == 1:
            raise problem("labels must have at least 2 items. Add the other labels of the scale.")
        seen: dict[str | float, str] = {}
        for label in map(label_text, self.labels):
            key = label_key(label)
            if key == "":
                raise problem("labels holds an empty label. Give each label a name.")
            if key in seen:
                raise problem(
                    f'labels holds both "{seen[key]}" and "{label}", which read alike as one label. Keep one.'
                )
            seen[key] = label
        if self.scale.weights != "none" and not self.scale.ordered:
            raise problem(f'weights = "{self.weights}" needs an ordered scale. Remove it or ordered = false.')
        if self.tolerance is not None and not self.scale.ordered:
            raise problem("tolerance needs an ordered scale. Set ordered = true, or remove it.")
        _ = self.swapped
        if self.pattern is not None:
            _check_pattern(self.pattern)
        return self

    @model_validator(mode="after")
    def _scores_fit(self) -> Self:
        scale = self.scale
        if self.range is None and self.threshold is not None:
            raise problem("threshold needs the range of the judges' scores. Add it, as in range = [0, 1].")
        if self.range and self.range[0] >= self.range[1]:
            raise problem("range must go from the lowest score to the highest, as in range = [0, 1].")
        if scale.high and scale.high != scale.high_label:
            raise problem(f'high must be an end of the scale: "{scale.rising[0]}" or "{scale.rising[-1]}".')
        if scale.thresholds and not self.labels:
            raise problem("a threshold for each judge needs labels. Add the labels that people give.")
        for cuts in filter(None, (scale.threshold, *scale.thresholds.values())):
            if found := threshold_problem(scale, tuple(cuts)):
                raise problem(found)
        return self


def _cuts(threshold: float | list[float] | None) -> tuple[float, ...]:
    if threshold is None:
        return ()
    return tuple(map(float, threshold if isinstance(threshold, list) else [threshold]))


def _declared(scale: Scale, label: Label, key: str) -> str:
    text = label_text(label)
    found = scale.match(text)
    if found is None:
        listed = ", ".join(scale.labels)
        raise problem(
            f'{key} names "{text}", which is not a label ({listed}).{did_you_mean(text, scale.labels)}'
        )
    return found


def _check_pattern(pattern: str) -> None:
    try:
        groups = re.compile(pattern).groups
    except re.error as error:
        raise problem(f"pattern is not a regular expression: {error}.") from None
    if not groups:
        raise problem("pattern has no group. Put parentheses around the part that is the label.")
