"""Decides which of a tool's numbers are labels, such as ratings from 1 to 5, and which are only scores."""

from collections import defaultdict

from judgemeter.results.notice import Notice
from judgemeter.tables.cells import cell_text, find_name, listed
from judgemeter.tables.formats.rows import FileRow
from judgemeter.tables.labels.context import ReadContext
from judgemeter.tables.tools.entries import number


def label_the_steps(rows: list[FileRow], context: ReadContext) -> None:
    """Give a rater's numbers as labels too if they are steps of the scale that the other raters use."""
    words: dict[str, set[str]] = defaultdict(set)
    bare: dict[tuple[str, str], list[FileRow]] = defaultdict(list)
    for row in rows:
        if _only_score(row):
            bare[row["rater"], row["criterion"]].append(row)
        elif row["label"] is not None and number(text := cell_text(row["label"])) is None:
            words[row["criterion"]].add(text.casefold())
    for (_, criterion), own in bare.items():
        scores = {row["score"] for row in own}
        scale = context.scale or context.scales.get(find_name(context.scales, criterion) or "")
        declared = scale is not None and all(scale.match(cell_text(score)) for score in scores)
        if declared or (not words[criterion] and all((2 * score).is_integer() for score in scores)):
            for row in own:
                row["label"] = row["score"]
        elif words[criterion] <= {"true", "false"} and scores <= {0, 1}:
            for row in own:
                row["label"] = bool(row["score"])


def without_bare_scores(
    rows: list[FileRow], name: str, context: ReadContext
) -> tuple[list[FileRow], tuple[Notice, ...]]:
    """Where the spec asks for labels and some rater gives them, leave out the raters who give only scores."""

    def wants_labels(rater: str, criterion: str) -> bool:
        asked = context.cuts_asked or context.has_range or find_name(context.scorers, rater)
        return not asked and (len(context.scales) == 1 or find_name(context.scales, criterion) is not None)

    scorers = dict.fromkeys((row["rater"], row["criterion"]) for row in rows if _only_score(row))
    bare = dict.fromkeys(who for who in scorers if wants_labels(*map(cell_text, who)))
    kept = [row for row in rows if (row["rater"], row["criterion"]) not in bare]
    if not bare or all(row["label"] is None for row in kept):
        return rows, ()
    which = listed(dict.fromkeys(f"{criterion} by {rater}" for rater, criterion in bare))
    remedy = "To use them, give the criterion a `range`, or pass --score RATER."
    message = f"{name}: left out {which}, which are scores and not labels. {remedy}"
    return kept, (Notice("scores_left_out", message),)


def _only_score(row: FileRow) -> bool:
    return row["label"] is None and row.get("score") is not None
