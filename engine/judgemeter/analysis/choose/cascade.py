"""Finds a cascade's confidence thresholds, and says what it labels, costs and saves."""

from collections.abc import Mapping, Sequence
from itertools import accumulate, count

import numpy as np
import orjson

from judgemeter.analysis.choose.contest import Contest
from judgemeter.analysis.panel.panel import ORIGINAL, Panel
from judgemeter.errors import InputError, did_you_mean
from judgemeter.results.choose import Cascade, Step
from judgemeter.results.wording import counted, dollars, listed, percent
from judgemeter.spec.scale import Mask
from judgemeter_stats import CascadeThresholds, cascade_thresholds

CONFIDENCE = 0.9


def find_cascade(
    panel: Panel, judges: Sequence[str], costs: Mapping[str, float], max_error: float, sampled: str | None
) -> Cascade:
    """A label is wrong if it differs from that of most people. Items on which people tie are left out."""
    _check_judges(panel, judges)
    name = _free_name(panel)
    contest = Contest.of(panel, judges)
    panel = contest.panel
    labelled = contest.asked_of_all & (panel.majority >= 0)
    if not labelled.any():
        raise InputError(
            f"{panel.criterion}: no item has both people's label and a call to {listed(judges)}. "
            "Run these judges on the labelled items."
        )
    _check_sample(panel, labelled, sampled)
    # If a judge saw only some of the unlabelled items, those may be the hard ones.
    whole = contest.asked_of_all.all() and not any(panel.about(judge).partial for judge in judges)
    pool = contest.asked_of_all if whole else labelled
    codes = panel.matrix(judges)
    sure = np.stack([panel.confidences[judge][0, ORIGINAL] for judge in judges], axis=1)
    found = cascade_thresholds(
        np.where(codes >= 0, sure, np.nan)[pool],
        np.where(labelled[:, None], codes != panel.majority[:, None], np.nan)[pool],
        max_error=max_error,
        confidence=CONFIDENCE,
        item_weight=panel.sampling.weights_of(pool),
        **_design(panel, labelled, pool),
    )
    n = int(labelled.sum())
    if not found.thresholds:
        reason = _why_none(found, judges, max_error, n)
        return Cascade(
            steps=(),
            max_error=max_error,
            labelled_share=0.0,
            cost_per_1000_items=None,
            reason=reason,
            n=n,
            more_needed=found.more_needed,
        )
    asked = [max(1 - before, 0.0) for before in accumulate(found.shares[:-1], initial=0.0)]
    steps = tuple(map(Step, judges, found.thresholds, found.shares, asked))
    cost = saved = None
    if all(judge in costs for judge in judges):
        cost = sum(step.asked_share * costs[step.judge] for step in steps)
        saved = max(costs[judge] for judge in judges) - cost
    share = min(sum(found.shares), 1.0)
    return Cascade(
        steps=steps,
        max_error=max_error,
        labelled_share=share,
        cost_per_1000_items=cost,
        reason=_promise(judges, share, max_error) + _saving(judges, costs, cost),
        n=n,
        saved_per_1000_items=saved,
        toml=f"[panels.{name}]\njudges = {_toml(judges)}\nmin_confidence = {_toml(found.thresholds)}",
    )


def _design(panel: Panel, labelled: Mask, pool: Mask) -> dict[str, np.ndarray | None]:
    """The design of the labelled items, laid out over the pool."""
    design: dict[str, np.ndarray | None] = {}
    for keyword, values in panel.sampling.keywords(labelled).items():
        if values is not None:
            design[keyword] = whole = np.zeros(int(pool.sum()), values.dtype)
            whole[labelled[pool]] = values
    return design


def _check_judges(panel: Panel, judges: Sequence[str]) -> None:
    for judge in judges:
        if judge in panel.uncut:
            raise InputError(
                f"--cascade: {judge} gives scores for {panel.criterion}, and no threshold turns them into "
                "labels. Set the criterion's `threshold` in the spec."
            )
        if judge not in panel.judges:
            hint = did_you_mean(judge, panel.judges) or f" Name some of {listed(panel.judges, 10)}."
            raise InputError(f'--cascade: {panel.criterion} has no judge "{judge}".{hint}')
        if panel.about(judge).is_panel:
            raise InputError(f"--cascade: {judge} is a panel. Name judges, cheapest first.")
        if primary := panel.about(judge).fallback_for:
            raise InputError(
                f"--cascade: {judge} is the fallback of {primary}, so it saw only some of the items. "
                "Run it as a judge of its own."
            )
    unsure = [j for j in judges if j not in panel.confidences or np.isnan(panel.confidences[j][0, 0]).all()]
    if unsure:
        raise InputError(
            f"--cascade needs each judge's confidence, and {panel.criterion} has none from {listed(unsure)}. "
            f'Set confidence = "logprobs", "stated" or "trials" under [judges.{unsure[0]}] and run again, '
            "or give the label file a `confidence` column with numbers from 0 to 1."
        )


def _check_sample(panel: Panel, labelled: Mask, sampled: str | None) -> None:
    weighted = panel.sampling.weights_of(labelled) is not None
    if sampled == "random" or (weighted and sampled != "by_hand"):
        return
    need = "A cascade's promise holds only if people labelled a random or a weighted sample"
    if sampled is None:
        raise InputError(
            f"{need}, and nothing says how these items were drawn. If they were drawn at random, add "
            "--sampled random. If not, draw some with `judgemeter sample` and have those labelled."
        )
    if sampled == "by_hand":
        raise InputError(f"{need}, and these were picked by hand. Draw some with `judgemeter sample`.")
    raise InputError(
        f"{need}, and these items are {sampled} without weights. Name the column of their weights with "
        "--sample-weight, or draw a sample with `judgemeter sample`."
    )


def _promise(judges: Sequence[str], share: float, max_error: float) -> str:
    rest = "" if share > 1 - 1e-9 else " and leaves the rest to people"
    return (
        f"Ask {', then '.join(judges)}, and keep the first verdict that is sure enough. That labels "
        f"{percent(share)} of items{rest}. With {CONFIDENCE:.0%} confidence, at most {100 * max_error:g}% of "
        "those labels differ from people's."
    )


def _saving(judges: Sequence[str], costs: Mapping[str, float], cost: float | None) -> str:
    if cost is None or len(judges) == 1:
        return ""
    dearest = max(judges, key=costs.__getitem__)
    text, alone = f" It costs {dollars(cost)} for 1,000 items", costs[dearest]
    if cost >= alone:
        return f"{text}, which saves nothing: {dearest} alone costs {dollars(alone)}."
    return f"{text}, which saves {dollars(alone - cost)} ({1 - cost / alone:.0%}) against {dearest} alone."


def _why_none(found: CascadeThresholds, judges: Sequence[str], max_error: float, n: int) -> str:
    text = (
        f"Do not use this cascade yet: on {counted(n, 'labelled item')}, no thresholds can promise that at "
        f"most {100 * max_error:g}% of its labels differ from people's."
    )
    if found.more_needed:
        return (
            f"{text} About {found.more_needed:,} more labels might: draw them with `judgemeter sample`. "
            "Or raise --max-error."
        )
    if found.error is None:
        return f"{text} No labelled item has a verdict with a confidence. Run the judges on those items."
    others = f", or try it without {judges[0]}" if len(judges) > 1 else ""
    return (
        f"{text} Even where the judges are surest, {percent(found.error)} differ, so more labels are "
        f"unlikely to help. Raise --max-error{others}."
    )


def _free_name(panel: Panel) -> str:
    """A name for the new panel that no rater has."""
    names = (f"ladder{number if number > 1 else ''}" for number in count(1))
    return next(name for name in names if name not in panel.kinds and name not in panel.info)


def _toml(values: Sequence[str] | Sequence[float]) -> str:
    return f"[{', '.join(orjson.dumps(value).decode() for value in values)}]"
