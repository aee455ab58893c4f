"""The judges that compete, and the labelled items on which they are compared."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from judgemeter.analysis.panel.missing import dodges_as_missing, imputed, with_dropped_rows
from judgemeter.analysis.panel.panel import ABSENT, NOT_ASKED, Panel
from judgemeter.results.notice import Notice
from judgemeter.results.wording import counted, listed
from judgemeter.spec.scale import LabelCodes, Mask


@dataclass(frozen=True, eq=False)
class Contest:
    panel: Panel
    judges: tuple[str, ...]

    @classmethod
    def of(cls, panel: Panel, judges: Sequence[str]) -> "Contest":
        """A run records what each judge was asked. A label file may leave out the calls that failed."""
        unrecorded = [judge for judge in judges if not panel.about(judge).fingerprint]
        seen = np.logical_or.reduce([panel.codes[judge] != ABSENT for judge in judges])
        return cls(with_dropped_rows(panel.take(seen), unrecorded), tuple(judges))

    def asked(self, judge: str) -> Mask:
        codes = self.panel.codes[judge]
        return np.asarray((codes != ABSENT) & (codes != NOT_ASKED))

    @cached_property
    def asked_of_all(self) -> Mask:
        return np.asarray(np.logical_and.reduce([self.asked(judge) for judge in self.judges]))

    @cached_property
    def items(self) -> Mask:
        """The items with a person's label that every judge was asked about."""
        return self.asked_of_all & (self.panel.ranked.human_count > 0)

    def scored_share(self, judge: str) -> float:
        return float((self.panel.codes[judge] >= 0).sum() / max(self.asked(judge).sum(), 1))

    def verdicts(self, judge: str) -> LabelCodes:
        """The judge's labels of `items` on the ranked scale, with each missing verdict counted as wrong."""
        panel, ranked = self.panel, self.panel.ranked
        gaps = panel.scale.ranks(dodges_as_missing(panel.scale, panel.codes[judge], panel.human_codes))
        return imputed(ranked.scale, gaps[self.items], ranked.human_codes[self.items])

    def notices(self) -> Iterator[Notice]:
        labelled, name = self.panel.ranked.human_count > 0, self.panel.criterion
        if lost := int((labelled & ~self.items).sum()):
            short = [judge for judge in self.judges if (labelled & ~self.asked(judge)).any()]
            yield Notice(
                "common_items",
                f"{name}: the judges are compared on the {counted(int(self.items.sum()), 'labelled item')} "
                f"that all of them have. That leaves out {lost:,} that {listed(short, joiner='or')} lacks.",
            )
