"""Whether an old source and a new one hold the same content under the same item ids."""

from collections.abc import Iterator
from dataclasses import dataclass

from judgemeter.results.notice import Notice
from judgemeter.results.wording import counted, listed

# If more than this share of the items differ, the sources hold the outputs of two systems.
MOST_CHANGED = 0.1
# Where nothing says what a judge saw, these fields and any long text are taken to be the content.
CONTENT = {"prompt", "question", "input", "answer", "response", "output", "completion", "text", "transcript"}


@dataclass(frozen=True)
class ItemVersions:
    """Of the `shared` items of two sources, those that are `changed` in a field that the judges see."""

    changed: tuple[str, ...]
    shared: int

    @property
    def two_systems(self) -> bool:
        return len(self.changed) > MOST_CHANGED * self.shared

    @property
    def summary(self) -> str:
        count = f"{len(self.changed):,} of {counted(self.shared, 'item')}"
        return f"The content differs between the two sources on {count}"

    def warnings(self) -> Iterator[Notice]:
        if self.two_systems:
            yield Notice(
                "two_systems",
                f"{self.summary}, so these are two systems. The shift is the judge's view of how they "
                "differ, and says nothing of drift. To measure drift, judge the old items again.",
            )
        elif self.changed:
            examples = listed(self.changed[:3])
            yield Notice("content_changed", f"{self.summary}, such as {examples}. Those are left out.")


@dataclass(frozen=True)
class OtherAnswers:
    """The items of a system whose content differs from that of the system it is compared with."""

    changed: tuple[str, ...]

    def warnings(self) -> Iterator[Notice]:
        yield from ()


@dataclass(frozen=True)
class LabelledOtherText:
    """The items on which some labels were left out, because people labelled another text than was judged."""

    changed: tuple[str, ...]

    @property
    def summary(self) -> str:
        return (
            f"On {counted(len(self.changed), 'item')} ({listed(self.changed, 3)}), people labelled another "
            "text than the one that was judged, so those labels are left out. Have people label the present "
            "text. If their labels still hold, put the present text in their file, under its field's name."
        )

    def warnings(self) -> Iterator[Notice]:
        yield Notice("labelled_other_text", self.summary)


@dataclass(frozen=True)
class OwnBaseline:
    """A gate's baseline is one of its sources, so a rater of the same name is compared with itself."""

    def warnings(self) -> Iterator[Notice]:
        yield from ()
