"""What do the figures against people mean, in plain words?"""

from collections.abc import Iterator, Mapping, Sequence

from judgemeter.analysis.sections.standing import MARGIN, below_floor, measure, more_items_needed, standing
from judgemeter.results.agreement import Calibration
from judgemeter.results.report import CriterionReport, Finding
from judgemeter.results.wording import against, bounds, counted, figure, interval, listed, number, percent

# More judges than this share one sentence.
FEW_JUDGES = 3
# Raw agreement, and the commonest label's share, from which a low kappa is the paradox.
LOPSIDED = 0.8


def calibration_findings(part: CriterionReport, floor: float) -> Iterator[Finding]:
    """The weightiest first: a rubric that people do not share, then each judge's standing."""
    judges = {j: c for j, c in (part.calibration or {}).items() if not part.raters[j].fallback_for}
    stop = below_floor(part, floor)
    if stop or not judges:
        yield from _people(part, floor)
    if len(judges) > FEW_JUDGES:
        yield _many_judges(part, judges, floor)
    else:
        yield from (_one_judge(part, judge, calibration, floor) for judge, calibration in judges.items())
    if judges and not stop:
        yield from (finding for finding in _people(part, floor) if finding.level != "note")
    yield from _leakage(judges)
    people = sum(rater.kind == "human" for rater in part.raters.values())
    if part.ceiling is None and (judges or people > 1):
        yield Finding(
            "no_ceiling",
            "caution",
            "No item has labels from two people, so how far people agree is unknown. Have a second person "
            "label some of the same items.",
        )
    yield from _strata(part, floor)


def _people(part: CriterionReport, floor: float) -> Iterator[Finding]:
    ceiling = part.ceiling
    if ceiling is None:
        return
    if ceiling.value is None:
        yield Finding(
            "ceiling_undefined",
            "caution",
            f"The people's kappa is undefined: {ceiling.reason}. Label a sample that holds the other labels.",
        )
        return
    figures = (
        f"kappa {f'{against(ceiling.value, floor)} {bounds(ceiling)}'.rstrip()} on "
        f"{counted(ceiling.n, 'item')}{_cohen(part, ceiling.value, floor)}, raw agreement "
        f"{figure(part.human_agreement, percent)}"
    )
    if ceiling.value < floor:
        yield Finding(
            "people_disagree",
            "stop",
            f"People agree too little: {figures}. That is below the floor of {floor:g}. Stop and rewrite the "
            "rubric; until people agree, no gate on a judge passes.",
        )
    elif ceiling.low is None or ceiling.low < floor:
        yield Finding(
            "too_few_labels",
            "caution",
            f"People seem to agree ({figures}), but the interval reaches below the floor of {floor:g}. "
            + _more_labels(more_items_needed(ceiling, floor)),
        )
    else:
        yield Finding("people_agree", "note", f"People agree well enough to test a judge against: {figures}.")


def _cohen(part: CriterionReport, ceiling: float, floor: float) -> str:
    """The ceiling pools the people's label shares, so two people's own kappa can read a little higher."""
    pairs = [pair for pair in part.pairs or () if part.raters[pair.b].kind == "human"]
    if len(pairs) != 1 or pairs[0].kappa.value is None:
        return ""
    own = against(pairs[0].kappa.value, floor)
    return "" if own == against(ceiling, floor) else f" (Cohen's kappa of the two: {own})"


def _one_judge(part: CriterionReport, judge: str, calibration: Calibration, floor: float) -> Finding:
    kappa = calibration.kappa
    estimate, bar = measure(calibration, floor)
    place = standing(part, judge, floor)
    if place == "unknown":
        return Finding("not_calibrated", "caution", f"{judge} cannot be held against people: {kappa.reason}.")
    figures = f"kappa {interval(kappa)} on {counted(kappa.n, 'item')}"
    by_gap = estimate is not kappa
    if by_gap:
        # The ceiling on this judge's own items, which may be fewer than the people's.
        figures += f", against their {number((kappa.value or 0) - (estimate.value or 0))}"
    if place == "undecided":
        question = f"is within {MARGIN:g} of the human ceiling" if by_gap else f"reaches kappa {floor:g}"
        more = _more_labels(more_items_needed(estimate, bar))
        return Finding(
            "too_few_labels", "caution", f"Too few labels to say if {judge} {question}: {figures}. {more}"
        )
    if place == "level" and by_gap:
        sentence = f"{judge} agrees with people about as well as they agree with each other: {figures}."
        return Finding("at_ceiling", "note", sentence)
    if place == "level":
        return Finding("above_floor", "note", f"{judge} agrees well with people: {figures}.")
    if not by_gap:
        sentence = f"{judge} agrees too little with people: {figures}, below the floor of {floor:g}."
        return Finding("below_floor", "caution", sentence)
    how = "well below" if estimate.high is not None and estimate.high < bar else "below"
    return Finding("below_ceiling", "caution", f"{judge} is {how} the human ceiling: {figures}.")


def _many_judges(part: CriterionReport, judges: Mapping[str, Calibration], floor: float) -> Finding:
    ranked = sorted((c.kappa.value, judge) for judge, c in judges.items() if c.kappa.value is not None)
    if not ranked:
        return Finding("not_calibrated", "caution", "No judge has a defined kappa against people.")
    places = [standing(part, judge, floor) for judge in judges]
    by_gap = any(measure(c, floor)[0] is not c.kappa for c in judges.values())
    bar = "the human ceiling" if by_gap else f"kappa {floor:g}"
    level, below = places.count("level"), places.count("below")
    (worst, last), best = ranked[0], ranked[-1][1]
    return Finding(
        "judges_ranked",
        "note" if level else "caution",
        f"Of {len(judges)} judges, {best} agrees best with people: kappa {interval(judges[best].kappa)}. "
        f"The lowest is {last}, at {number(worst)}. Against {bar}: {level} reach it, {below} fall short, "
        f"{len(places) - level - below} need more labels to tell.",
    )


def _more_labels(more: int | None) -> str:
    if more is None:
        return "The figure lies so near the bar that more labels are unlikely to settle it."
    return f"About {more:,} more labelled items would settle it, if the figure holds."


def _leakage(judges: Mapping[str, Calibration]) -> Iterator[Finding]:
    gaps = {judge: c.ceiling_gap for judge, c in judges.items() if c.ceiling_gap is not None}
    above = [judge for judge, gap in gaps.items() if (gap.value or 0) >= 0.005]
    clear = [judge for judge in above if (gaps[judge].low or 0) > 0]
    if above:
        yield Finding(
            "above_ceiling",
            "caution" if clear else "note",
            f"Above the human ceiling{'' if clear else ', though within noise'}: {listed(clear or above)}. A "
            "good judge can beat noisy people, but check for leakage: labelled items in the prompt or in "
            "tuning, or people who saw the judge's verdicts.",
        )


def _strata(part: CriterionReport, floor: float) -> Iterator[Finding]:
    strata = part.strata or {}
    short = {judge: names for judge, names in (part.falls_short or {}).items() if names}
    if len(short) > FEW_JUDGES:
        counts = {name: sum(name in names for names in short.values()) for name in strata}
        worst = [
            f"{name} ({counts[name]})" for name in sorted(counts, key=lambda n: -counts[n]) if counts[name]
        ]
        sentence = f"Strata in which judges fall short, with how many do: {listed(worst, 8)}."
        yield Finding("falls_short", "caution", f"{sentence} People should grade those for such a judge.")
    else:
        for judge, names in short.items():
            sentence = f"{judge} falls short in {_some(names, len(strata))}. People should grade those."
            yield Finding("falls_short", "caution", sentence)
    unsure = [name for name, one in strata.items() if one.ceiling and (one.ceiling.high or floor) < floor]
    if unsure and not below_floor(part, floor):
        sentence = f"People themselves agree below {floor:g} in {_some(unsure, len(strata))}."
        yield Finding("people_disagree_in_strata", "caution", f"{sentence} The rubric is unclear there.")


def _some(names: Sequence[str], total: int) -> str:
    if len(names) == total > 1:
        return f"all {total} strata"
    return f"{len(names)} of {counted(total, 'stratum', 'strata')}: {listed(names, 8)}"


def paradox_findings(part: CriterionReport, floor: float) -> Iterator[Finding]:
    """High raw agreement with a low kappa on lopsided labels (Feinstein and Cicchetti 1990)."""
    cases = [(f"{j} and the people", c.agreement, c.kappa) for j, c in (part.calibration or {}).items()]
    if part.ceiling is not None:
        cases.insert(0, ("People", part.human_agreement, part.ceiling))
    raters = [rater for rater in part.raters.values() if (rater.kind == "human") == bool(cases)]
    if not cases:
        cases = [(f"{pair.a} and {pair.b}", pair.agreement, pair.kappa) for pair in part.pairs or ()]
    counts = {label: sum(rater.counts[label] for rater in raters) for label in part.labels}
    common = max(counts, key=lambda label: counts[label])
    share = counts[common] / max(sum(counts.values()), 1)
    for who, agreement, kappa in cases if share >= LOPSIDED else ():
        if (
            agreement is not None
            and agreement >= LOPSIDED
            and kappa.value is not None
            and kappa.value < floor
        ):
            yield Finding(
                "kappa_paradox",
                "caution",
                f"{who} agree on {percent(agreement)} of items, yet kappa is {against(kappa.value, floor)}. "
                f'This is the kappa paradox: {percent(share)} of labels are "{common}", so chance alone '
                "gives high agreement. Enrich the sample with the rarer labels (`judgemeter sample`).",
            )
            return
