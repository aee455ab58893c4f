"""What one judge is asked. Its own settings, the rubric and its provider's preset are combined only here."""

from typing import TYPE_CHECKING

from judgemeter.spec.hosts.presets import PRESETS, ResponseFormat
from judgemeter.spec.judges import Provider

if TYPE_CHECKING:
    from judgemeter.spec.model import Spec


class ResolvedJudge:
    """A judge with its defaults filled in. `settings` is its table under [judges], as written."""

    def __init__(self, spec: "Spec", name: str) -> None:
        self.spec, self.name = spec, name
        self.settings = spec.judges[name]
        own = self.settings.rubric
        self.rubric = spec.rubric.overridden(own) if own else spec.rubric
        self.trials = self.settings.trials or self.rubric.trials
        self.free_text = self.rubric.free_text(spec.criteria)

    @property
    def example_files(self) -> list[str]:
        """A function gets no prompt, so it has only the examples that its own table says it knows."""
        rubric = self.settings.rubric if self.settings.function else self.rubric
        return rubric.example_files if rubric else []

    @property
    def provider(self) -> Provider:
        """The provider of a model judge. A function judge has none."""
        return self.spec.providers[self.settings.provider or ""]

    @property
    def response_format(self) -> ResponseFormat:
        """The form of reply that a model judge is asked for."""
        chosen, preset = self.settings.response_format, self.provider.preset
        if chosen or self.free_text:
            return chosen or "text"
        if preset and self.provider.api in PRESETS[preset].without_schema:
            return "json_object"
        return PRESETS[preset].response_format if preset else "json_schema"


def resolve_judges(spec: "Spec") -> list[ResolvedJudge]:
    return [ResolvedJudge(spec, name) for name in spec.judges]
