"""Finds a cascade's confidence thresholds, and says what it labels, costs and saves."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np
import orjson

from judgemeter.analysis.choose.contest import Contest
from judgemeter.analysis.choose.fair_labels import fair_labels
from judgemeter.analysis.panel.panel import ORIGINAL, Panel
from judgemeter.errors import InputError, did_you_mean
from judgemeter.results.choose import Cascade, Step
from judgemeter.results.notice import Notice
from judgemeter.results.wording import counted, dollars, listed, percent
from judgemeter.spec.scale import Mask, Numbers
from judgemeter.tables.panels import cascade_steps
from judgemeter_stats import CascadeThresholds, cascade_thresholds

CONFIDENCE = 0.9


@dataclass(frozen=True, eq=False)
class _Pool:
    """One criterion's items, from which the path of thresholds and the shares are worked out."""

    panel: Panel
    items: Mask
    labelled: Mask
    # Items by judges. `sure` is NaN without a verdict, and `wrong` is NaN without people's label.
    sure: Numbers
    wrong: Numbers

    @property
    def weights(self) -> Numbers:
        weights = self.panel.sampling.weights_of(self.items)
        return np.ones(len(self.sure)) if weights is None else weights


def find_cascades(
    panels: Sequence[Panel],
    judges: Sequence[str],
    costs: Mapping[str, float],
    max_error: float,
    sampled: str | None,
) -> tuple[dict[str, Cascade], list[Notice]]:
    """A spec has one threshold for each judge, so the same thresholds keep the promise on every criterion.

    A label is wrong if it differs from that of most people. Items on which people tie are left out.
    """
    for panel in panels:
        _check_judges(panel, judges)
    fair = [fair_labels(panel, judges) for panel in panels]
    notices = [notice for own in fair for notice in own.notices]
    pools = {own.panel.criterion: _pool(own.panel, judges, sampled) for own in fair}
    sizes = {name: int(pool.labelled.sum()) for name, pool in pools.items()}
    refusal = next((own.refusal for own in fair if own.refusal), None)
    found = CascadeThresholds((), (), None) if refusal else _thresholds(list(pools.values()), max_error)
    if not found.thresholds:
        return {
            name: Cascade(
                steps=(),
                max_error=max_error,
                labelled_share=0.0,
                cost_per_1000_items=None,
                reason=refusal or _why_none(found, judges, max_error, n, several=len(pools) > 1),
                n=n,
                more_needed=found.more_needed,
            )
            for name, n in sizes.items()
        }, notices
    deciders = {name: cascade_steps(pool.sure.T, found.thresholds) for name, pool in pools.items()}
    asked = _asked_shares(pools, deciders, len(judges))
    cost = saved = None
    if all(judge in costs for judge in judges):
        cost = sum(share * costs[judge] for judge, share in zip(judges, asked, strict=True))
        saved = max(costs[judge] for judge in judges) - cost
    lines = f"judges = {_toml(judges)}\nmin_confidence = {_toml(found.thresholds)}"
    cascades = {}
    for name, pool in pools.items():
        decided = np.bincount(deciders[name] + 1, pool.weights, len(judges) + 1)[1:] / pool.weights.sum()
        share = min(float(decided.sum()), 1.0)
        cascades[name] = Cascade(
            steps=tuple(map(Step, judges, found.thresholds, decided.tolist(), asked)),
            max_error=max_error,
            labelled_share=share,
            cost_per_1000_items=cost,
            reason=_promise(judges, share, max_error) + _saving(judges, costs, cost),
            n=sizes[name],
            saved_per_1000_items=saved,
            toml=f"[panels.{_free_name(panels[0])}]\n{lines}",
        )
    return cascades, notices


def _pool(panel: Panel, judges: Sequence[str], sampled: str | None) -> _Pool:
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
    items = contest.asked_of_all if whole else labelled
    codes = panel.matrix(judges)
    sure = np.stack([panel.confidences[judge][0, ORIGINAL] for judge in judges], axis=1)
    wrong = np.where(labelled[:, None], codes != panel.majority[:, None], np.nan)
    return _Pool(panel, items, labelled, np.where(codes >= 0, sure, np.nan)[items], wrong[items])


def _thresholds(pools: Sequence[_Pool], max_error: float) -> CascadeThresholds:
    designs = [pool.panel.sampling.keywords(pool.labelled) for pool in pools]

    def column(keyword: str) -> Numbers | None:
        """The design of the labelled items, laid out over all the pools."""
        if all(design[keyword] is None for design in designs):
            return None
        parts = []
        for pool, design in zip(pools, designs, strict=True):
            parts.append(
                part := np.arange(len(pool.sure)) * 1.0 if keyword == "clusters" else np.ones(len(pool.sure))
            )
            if design[keyword] is not None:
                part[pool.labelled[pool.items]] = design[keyword]
        return np.concatenate(parts)

    return cascade_thresholds(
        np.vstack([pool.sure for pool in pools]),
        np.vstack([pool.wrong for pool in pools]),
        max_error=max_error,
        confidence=CONFIDENCE,
        item_weight=np.concatenate([pool.weights for pool in pools]),
        groups=np.repeat(np.arange(len(pools)), [len(pool.sure) for pool in pools]),
        sample_weight=column("sample_weight"),
        strata=column("strata"),
        clusters=column("clusters"),
    )


def _asked_shares(pools: Mapping[str, _Pool], deciders: Mapping[str, np.ndarray], steps: int) -> list[float]:
    """The share of items that reach each step. An item goes on while any of its criteria is undecided."""
    ids = [np.asarray(pool.panel.item_ids)[pool.items] for pool in pools.values()]
    _, first, item = np.unique(np.concatenate(ids), return_index=True, return_inverse=True)
    decider, last = np.concatenate([deciders[name] for name in pools]), np.zeros(len(first), np.intp)
    np.maximum.at(last, item, np.where(decider < 0, steps - 1, decider))
    weights = np.concatenate([pool.weights for pool in pools.values()])[first]
    return [float(weights[last >= step].sum() / weights.sum()) for step in range(steps)]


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


def _why_none(
    found: CascadeThresholds, judges: Sequence[str], max_error: float, n: int, *, several: bool
) -> str:
    text = (
        f"Do not use this cascade yet: on {counted(n, 'labelled item')}, no thresholds can promise that at "
        f"most {100 * max_error:g}% of its labels differ from people's{' on every criterion' * several}."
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
