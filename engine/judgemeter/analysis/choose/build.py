"""Builds the result of `choose`, one criterion at a time."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from judgemeter.analysis.choose.advice import DEFAULT_MARGIN, advise
from judgemeter.analysis.choose.cascade import find_cascades
from judgemeter.analysis.choose.contest import Contest
from judgemeter.analysis.choose.fair_labels import fair_labels
from judgemeter.analysis.choose.panel_costs import with_panel_costs
from judgemeter.analysis.panel.panel import NO_VERDICT, Panel
from judgemeter.analysis.record.pinning import model_warnings
from judgemeter.analysis.report.build import chosen_panels
from judgemeter.analysis.settings import Settings
from judgemeter.errors import InputError
from judgemeter.results.choose import Choice, ChooseResult
from judgemeter.results.notice import Notice
from judgemeter.results.wording import counted, listed
from judgemeter.tables.dataset import Dataset
from judgemeter.tables.versions import LabelledOtherText


@dataclass(frozen=True)
class ChooseSettings:
    """Each field is described under `judgemeter.choose`. `labels` says which labels to use."""

    labels: Settings
    margin: float = DEFAULT_MARGIN
    cascade: tuple[str, ...] = ()
    max_error: float = 0.1

    def __post_init__(self) -> None:
        if not 0 <= self.margin <= 1:
            raise InputError(f"--margin cannot be {self.margin}. Give a loss of kappa from 0 to 1, as 0.05.")
        if not 0 < self.max_error < 1:
            raise InputError(f"--max-error cannot be {self.max_error}. Give a share between 0 and 1, as 0.1.")
        if len(set(self.cascade)) < len(self.cascade) or not all(self.cascade):
            raise InputError("--cascade must name each judge once, cheapest first: --cascade small,large.")


class NoContest(InputError):
    """A criterion has no judge, or no labelled item, to choose by."""


def build_choice(dataset: Dataset, costs: Mapping[str, float], settings: ChooseSettings) -> ChooseResult:
    criteria: dict[str, Choice] = {}
    costs = with_panel_costs(dataset, costs)
    warnings, refusals = [*dataset.warnings, *model_warnings(dataset)], []
    panels = chosen_panels(dataset, settings.labels)
    for name, panel in panels.items():
        if name in dataset.item_scores:
            if len(panels) == 1:
                raise InputError(f"{name} is a checklist's score. Choose by the criterion of its entries.")
            continue
        try:
            fair = fair_labels(panel, _contest(panel).judges)
            contest = _contest(fair.panel)
        except NoContest as refusal:
            refusals.append(refusal)
            continue
        criteria[name] = advise(contest, costs, settings.margin, fair.refusal)
        warnings += [*fair.notices, *contest.notices(), *_cautions(contest, dataset.design.sampled)]
    if not criteria and (outdated := dataset.facts_of(LabelledOtherText)):
        raise InputError(f"No labels remain to choose a judge by. {outdated[0].summary}")
    if not criteria:
        raise InputError(str(refusals[0]) if refusals else "The sources hold no labels. Check the files.")
    if settings.cascade:
        tested = [panels[name] for name in criteria]
        found, notices = find_cascades(
            tested, settings.cascade, costs, settings.max_error, dataset.design.sampled
        )
        criteria = {name: replace(choice, cascade=found[name]) for name, choice in criteria.items()}
        warnings += [Notice(n.code, f"For the cascade on {n.message}") for n in notices if n not in warnings]
        warnings += [notice for panel in tested for notice in _ties(panel)]
        if others := [name for name in dataset.scales if name not in criteria]:
            said = (
                f"The cascade's thresholds would also decide {listed(others)}, which its promise leaves out."
            )
            warnings.append(Notice("criteria_unpromised", said))
    warnings += _unpriced_panels(dataset, costs)
    warnings += [Notice("criterion_left_out", str(refusal)) for refusal in refusals]
    return ChooseResult(warnings=tuple(warnings), margin=settings.margin, criteria=criteria)


def _unpriced_panels(dataset: Dataset, costs: Mapping[str, float]) -> Iterator[Notice]:
    for name, info in dataset.judges.items():
        if costs and info.is_panel and name not in costs:
            why = "Add --spec, which names its judges."
            if info.panel:
                unknown = [judge for judge in info.panel.judges if judge not in costs]
                why = f"It needs the cost of {listed(unknown or info.panel.judges)}."
            yield Notice("panel_cost_unknown", f"The cost of {name} is unknown, so it is no best buy. {why}")


def _contest(panel: Panel) -> Contest:
    name = panel.criterion
    if not panel.all_humans:
        raise NoContest(
            f"{name} has no labels from people, so no judge can be shown to be good. Add their file, name "
            "the person with --human NAME, or draw items to label with `judgemeter sample`."
        )
    if not panel.humans or (not panel.primaries and panel.all_judges):
        raise NoContest(_without_threshold(panel))
    if not panel.primaries:
        raise NoContest(f"{name} has only people's labels. Add a run, or a file of the judges' labels.")
    contest = Contest.of(panel, panel.primaries)
    if not contest.items.any():
        raise NoContest(
            f"{name}: no item has both a person's label and a call to every judge. Run the judges on the "
            "labelled items, or compare some of them with --rater NAME."
        )
    if bare := contest.panel.sampling.lacking_weights(contest.items):
        raise InputError(
            f"{name}: the design weight is missing for {counted(bare, 'labelled item')}, and others have "
            "one. Give every labelled item a weight, or leave those out."
        )
    return contest


def _without_threshold(panel: Panel) -> str:
    return (
        f"{panel.criterion}: no threshold turns the scores of {listed(panel.uncut)} into labels, so they are "
        "left out. `judgemeter report` suggests one; set it as the criterion's `threshold` in the spec."
    )


def _cautions(contest: Contest, sampled: str | None) -> Iterator[Notice]:
    panel, name = contest.panel, contest.panel.criterion
    if panel.uncut:
        yield Notice("no_threshold", _without_threshold(panel))
    if spare := [judge for judge in panel.judges if judge not in contest.judges]:
        yield Notice("fallback_left_out", f"{name}: fallback judges are left out ({listed(spare)}).")
    if cascades := [j for j in contest.judges if _leaves_items_to_people(panel, j)]:
        yield Notice(
            "left_to_people",
            f"{name}: the items that {listed(cascades)} left to people count as wrong in its kappa.",
        )
    if sampled not in (None, "random") and panel.sampling.weights_of(contest.items) is None:
        yield Notice(
            "sample_only",
            f"{name}: the labelled items are {sampled} and have no weights, so the choice holds only for "
            "items like them. `judgemeter sample` draws a sample with weights.",
        )


def _leaves_items_to_people(panel: Panel, judge: str) -> bool:
    return panel.about(judge).is_panel and bool((panel.codes[judge] == NO_VERDICT["human_review"]).any())


def _ties(panel: Panel) -> Iterator[Notice]:
    if tied := int(((panel.human_count > 0) & (panel.majority < 0)).sum()):
        yield Notice(
            "people_tied",
            f"{panel.criterion}: people tied on {counted(tied, 'item')}. The cascade's promise does not "
            "cover items like those.",
        )
