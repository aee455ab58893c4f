"""Warnings about the data: missing verdicts, gaps in coverage, the sampling design and unverified quotes."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from judgemeter.analysis.panel.missing import dropped_rows, in_prompt
from judgemeter.analysis.panel.panel import ABSENT, NO_VERDICT, NOT_ASKED, Panel
from judgemeter.analysis.panel.reference import labelled as with_people
from judgemeter.analysis.panel.reference import numbers_among_words
from judgemeter.analysis.sections.raters import count_outcomes
from judgemeter.results.notice import Notice
from judgemeter.results.report import PolicyReport, Quotes
from judgemeter.results.wording import counted, listed
from judgemeter.tables.schema import HARD_ITEMS

FEW_CLUSTERS = 30
# An empty cell in a file has the outcome "failed" too, though nothing is known to have gone wrong.
_OUTCOME_WORDS = {"failed": "unanswered"}


def panel_warnings(
    panels: Mapping[str, Panel], sampled: str | None, *, all_weighted: bool = False
) -> Iterator[Notice]:
    """Gives each warning once, and names its criteria unless it applies to all of them."""
    criteria: dict[Notice, list[str]] = {}
    for name, panel in panels.items():
        for notice in (
            *_no_verdicts(panel),
            *role_warnings(panel),
            *_coverage(panel),
            *_design(panel, sampled, all_weighted),
        ):
            criteria.setdefault(notice, []).append(name)
    for notice, names in criteria.items():
        prefix = "" if len(names) == len(panels) else f"{listed(names)}: "
        yield Notice(notice.code, prefix + notice.message)


def _no_verdicts(panel: Panel) -> Iterator[Notice]:
    """Counts every trial and order, though most figures use the first alone."""
    calls = {
        j: panel.scores[j].codes if j in panel.uncut else panel.calls.compact(j) for j in panel.all_judges
    }
    outcomes = {judge: count_outcomes(own[own != NOT_ASKED]) for judge, own in calls.items()}
    reasons: Counter[str] = Counter()
    losses = []
    for judge, counts in outcomes.items():
        lost = {outcome: n for outcome, n in counts.items() if outcome not in ("ok", "human_review", "split")}
        reasons.update(lost)
        if lost:
            losses.append((sum(lost.values()), sum(counts.values()), judge))
    if losses:
        who = [f"{judge} {lost:,} of {total:,}" for lost, total, judge in sorted(losses, reverse=True)]
        why = ", ".join(
            f"{count:,} {_OUTCOME_WORDS.get(outcome, outcome)}" for outcome, count in reasons.most_common()
        )
        yield Notice(
            "missing_verdicts",
            f"Calls without a verdict are left out of every figure ({why}): {listed(who)}.",
        )
    unsent = {judge: int((own == NOT_ASKED).sum()) for judge, own in calls.items()}
    if names := [f"{judge} {count:,}" for judge, count in unsent.items() if count]:
        yield Notice(
            "not_asked", f"Some calls have not been sent yet. Run again to send them: {listed(names)}."
        )
    split = {judge: int((panel.codes.compact(judge) == NO_VERDICT["split"]).sum()) for judge in panel.judges}
    if names := [f"{judge} {count:,}" for judge, count in split.items() if count]:
        yield Notice(
            "split_verdicts",
            f"Items with tied votes have no verdict, which can inflate agreement: {listed(names)}.",
        )


def role_warnings(panel: Panel) -> Iterator[Notice]:
    for judge in panel.all_judges:
        if not (about := panel.about(judge)).role:
            continue
        codes = panel.outcomes(judge)
        if about.role == HARD_ITEMS:
            unseen = int((with_people(panel) & (codes == ABSENT) & ~in_prompt(panel, judge)).sum())
            effect = "Its rates describe those items alone."
            if unseen:
                effect = (
                    f"It lacks {counted(unseen, 'labelled item')}, so all of its figures lean to hard items. "
                    "Name the labels under [humans] and run again."
                )
            yield Notice(
                HARD_ITEMS, f"{judge} saw only the hard items, and any that people had labelled. {effect}"
            )
        elif about.is_panel and (left := count_outcomes(codes).get("human_review")):
            yield Notice(
                "left_to_people",
                f"{judge} left {counted(left, 'item')} to people, and its figures leave those out. "
                "To label them, give the run to `judgemeter label`.",
            )


def _coverage(panel: Panel) -> Iterator[Notice]:
    if numeric := [judge for judge in panel.judges if panel.humans and numbers_among_words(panel, judge)]:
        yield Notice(
            "numbers_as_labels",
            f"People give words and {listed(numeric)} numbers, which never equal them, so kappa and flag "
            f"rates mean nothing here. To read the numbers as scores alone, add --score {numeric[0]}.",
        )
    first = panel.codes.given(panel.size)[0]
    if late := [rater for rater in panel.kinds if rater not in first]:
        yield Notice(
            "no_first_trial",
            f"Most figures use trial 1 in the original order, and these have no such row: {listed(late)}.",
        )
    labelled = with_people(panel)
    unseen = {
        judge: int(dropped_rows(panel, judge).sum()) for judge in panel.all_primaries if panel.all_humans
    }
    if names := [f"{judge} {count:,}" for judge, count in unseen.items() if count]:
        yield Notice(
            "labelled_not_judged",
            f"Of {counted(int(labelled.sum()), 'item')} that people labelled, some never reached a judge: "
            f"{listed(names)}. If that is a surprise, check that the item ids match.",
        )


def _design(panel: Panel, sampled: str | None, all_weighted: bool) -> Iterator[Notice]:
    sampling, labelled = panel.sampling, with_people(panel)
    items = labelled if labelled.any() else np.ones(panel.size, bool)
    noun = "labelled item" if labelled.any() else "item"
    if sampled not in (None, "random") and labelled.any() and sampling.weights is None:
        yield Notice(
            "as_sampled",
            "The labelled items are not a simple random sample and have no design weights, so the figures "
            "against people describe those items only. Kappa and precision depend on the mix of labels, "
            "and a sample drawn by the judge's label inflates its recall.",
        )
    if sampling.clusters is not None and (count := len(np.unique(sampling.clusters[items]))) < FEW_CLUSTERS:
        yield Notice(
            "few_clusters",
            f"The {noun}s fall into {counted(count, 'cluster')}. Below {FEW_CLUSTERS}, intervals are rough.",
        )
    if not all_weighted and (bare := sampling.lacking_weights(items)):
        yield Notice(
            "weights_incomplete",
            f"{bare:,} of {counted(int(items.sum()), noun)} have no design weight. A figure with any "
            "of them uses no weights, and describes the sample only.",
        )


def policy_warnings(policy: PolicyReport | None, quotes: Mapping[str, Quotes]) -> Iterable[Notice]:
    if policy is not None and policy.human_review:
        why = ", ".join(f"{count:,} {reason}" for reason, count in policy.human_review.items())
        items = counted(sum(policy.human_review.values()), "item")
        yield Notice("human_review", f"{items} got no call and went to human review ({why}).")
    for judge, check in quotes.items():
        if check.unverified:
            yield Notice(
                "unverified_quotes",
                f"{judge} quoted text that is not in the item on {check.unverified:,} of "
                f"{counted(check.checked, 'item')}, such as {listed(check.item_ids[:3])}.",
            )
