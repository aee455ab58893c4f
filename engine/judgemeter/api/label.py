"""`label`: a blind labelling page, or a sheet, for each person."""

import os
from collections.abc import Sequence
from pathlib import Path

from judgemeter.labelling.handouts import rater_files, write_pages, write_sheets
from judgemeter.labelling.left_to_people import left_to_people
from judgemeter.labelling.page.build import Pages
from judgemeter.labelling.page.content import Content
from judgemeter.labelling.page.identity import Sample
from judgemeter.labelling.page.released import released_fields
from judgemeter.labelling.seen import judges_view
from judgemeter.labelling.tasks import chosen_fields, items_to_label
from judgemeter.results.label import Labelling
from judgemeter.sources.options import as_list
from judgemeter.sources.overwriting import check_outputs, check_outside_runs
from judgemeter.spec.load import SpecLike, load_spec
from judgemeter.tables.cells import flatten
from judgemeter.tables.formats.records import TableLike, path_of


def label(
    spec: SpecLike,
    items: TableLike | None = None,
    *,
    rater: Sequence[str] | str,
    out: str | os.PathLike[str] = "labelling",
    sheet: bool = False,
    show: Sequence[str] | str | None = None,
    seed: int = 0,
) -> Labelling:
    """Write one file for each person, which shows no labels and has the items in an order of its own.

    Args:
        spec: Gives the rubric and the criteria.
        items: An items file or table, such as a sample. Default: the spec's items. Fields that it lacks
            are taken from the spec's items, so a list of ids will do. A run, or its export, stands for
            the items that its cascades left to people.
        rater: The people's names.
        out: The folder to write to. A page of another sample, or a sheet that may have been filled in,
            is never replaced.
        sheet: Write CSV sheets in place of HTML pages.
        show: The fields to show. Default: those that reach the judge, and links to media.
        seed: The same seed gives each person the same order of items.
    """
    spec, folder, wanted = load_spec(spec), Path(out), as_list(show)
    spec.require("label", "criteria")
    paths = rater_files(as_list(rater), folder, ".csv" if sheet else ".html", spec)
    check_outside_runs(folder)
    # A sheet is never replaced, and the spec may already name it under [humans].
    check_outputs([] if sheet else paths.values(), [items], spec=spec)
    rows, notices = left_to_people(spec, items) or items_to_label(spec, items)
    names = list(dict.fromkeys(name for row in rows.values() for name in flatten(row)))
    if wanted:
        shown, visible = chosen_fields(wanted, rows, names), rows
    else:
        shown, visible, guessed = judges_view(spec, rows, names, [*paths])
        notices += guessed
    homes = [path.parent for path in (path_of(items), spec.locate(spec.items.path or "x")) if path]
    homes += [spec.locate(name) for name in spec.items.image_folders or ()]
    if sheet:
        notices += write_sheets(spec, paths, visible, shown, Content(homes, folder), seed)
    else:
        shown_before = shown if wanted else released_fields(spec, rows, names, [*paths])
        sample = Sample(spec, rows, shown, Content(homes, folder), shown_before)
        notices += write_pages(Pages(sample, visible), paths, seed)
    return Labelling(
        files={name: str(path) for name, path in paths.items()},
        items=len(rows),
        shown=tuple(shown),
        hidden=tuple(n for n in names if n != "item_id" and not {n, n.partition(".")[0]} & {*shown}),
        warnings=tuple(notices),
    )
