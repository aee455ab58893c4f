"""The alternative annotator test: whether a judge could replace one of the people."""

from collections.abc import Iterator

import judgemeter_stats as stats
from judgemeter.analysis.sections.section import Inputs, View, shown_name
from judgemeter.blocks.cells import plain
from judgemeter.blocks.text import Block, Heading, Paragraph, table
from judgemeter.results.criterion import AltTest, CriterionReport
from judgemeter.results.wording import percent

_TIES_WIN = (
    "A tie is a win for both sides, so a judge that never flags can pass if defects are rarer than epsilon. "
    "Check its recall too. The test uses no design weights or clusters."
)


def compute(inputs: Inputs) -> dict[str, AltTest] | None:
    panel, epsilon = inputs.panel.ranked, inputs.settings.alt_test
    if epsilon is None or not panel.primaries:
        return None
    panel = panel.take(panel.human_count > 1)
    if not panel.size:
        reason = "no item has two people's labels"
        return dict.fromkeys(panel.primaries, AltTest(None, None, None, 0, epsilon, _TIES_WIN, reason))
    people, found = panel.matrix(panel.humans), {}
    for judge in panel.primaries:
        test = stats.alt_test(
            people,
            panel.matrix([judge])[:, 0],
            labels=panel.stats_labels,
            score="neg_rmse" if panel.scale.ordered else "accuracy",
            epsilon=epsilon,
        )
        tested = sum(p is not None for p in test.p_values)
        figures = test.passed, test.winning_rate, test.advantage_probability
        found[judge] = AltTest(*figures, tested, epsilon, _TIES_WIN, test.reason)
    return found


def blocks(part: CriterionReport, view: View) -> Iterator[Block]:
    if not part.alt_test:
        return
    first = next(iter(part.alt_test.values()))
    verdicts = {True: "passes", False: "does not pass", None: "not tested"}
    rows = [
        [shown_name(part, judge), verdicts[t.passed], plain(t.winning_rate, percent), plain(t.advantage)]
        for judge, t in part.alt_test.items()
    ]
    yield Heading("Alternative annotator test", f"epsilon {first.epsilon:g}")
    yield table(["judge", "verdict", "people beaten", "advantage"], rows, names=2)
    for reason in dict.fromkeys(t.reason for t in part.alt_test.values() if t.reason):
        yield Paragraph(f"Not tested: {reason}.", "quiet")
    yield Paragraph(first.caveat, "quiet")
