"""Formats numbers, intervals, money, time and lists for sentences and tables."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from judgemeter_stats import Estimate

Spell = Callable[[float], str]

UNDEFINED = "undefined"


def number(value: float, digits: int = 2) -> str:
    # Adding 0.0 turns a rounded -0.0 into 0.0.
    return f"{round(value, digits) + 0.0:.{digits}f}"


def signed(value: float) -> str:
    return f"{round(value, 2) + 0.0:+.2f}"


def percent(share: float) -> str:
    """A share to a tenth of a percent, or finer where that would read as none or as all."""
    for digits in (1, 2, 3):
        if not 0 < share < 1 or round(100 * share, digits) not in (0, 100):
            return f"{number(100 * share, digits)}%"
    return "<0.001%" if share < 0.5 else ">99.999%"


def points(difference: float) -> str:
    """A difference of two shares, in percentage points."""
    return f"{round(100 * difference, 1) + 0.0:+.1f}"


def against(value: float, bar: float) -> str:
    """`value` with as many digits as it takes to tell it from `bar`."""
    digits = 2
    while digits < 6 and value != bar and round(value, digits) == round(bar, digits):
        digits += 1
    return number(value, digits)


def figure(value: float | None, spell: Spell = number) -> str:
    return UNDEFINED if value is None else spell(value)


def bounds(estimate: Estimate, spell: Spell = number) -> str:
    """`[0.41, 0.52]`, or nothing where there is no interval."""
    if estimate.low is None or estimate.high is None:
        return ""
    return f"[{spell(estimate.low)}, {spell(estimate.high)}]"


def interval(estimate: Estimate, spell: Spell = number) -> str:
    """`0.47 [0.41, 0.52]`."""
    return f"{figure(estimate.value, spell)} {bounds(estimate, spell)}".rstrip()


def with_n(estimate: Estimate, spell: Spell = number) -> str:
    """`0.47 [0.41, 0.52], n = 974`, or why it is undefined."""
    if estimate.value is None:
        return f"{UNDEFINED}: {(estimate.reason or 'no items').rstrip('.')}"
    basis = ", weighted to the population" if estimate.basis == "population" else ""
    return f"{interval(estimate, spell)}, n = {estimate.n:,}{basis}"


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


class Unit(NamedTuple):
    """What a result counts: items, or the entries of their checklists."""

    singular: str
    plural: str

    def counted(self, count: int, adjective: str = "") -> str:
        return counted(count, f"{adjective} {self.singular}".lstrip(), f"{adjective} {self.plural}".lstrip())


ITEMS, ENTRIES = Unit("item", "items"), Unit("checklist entry", "checklist entries")


def listed(names: Sequence[str], limit: int = 4, joiner: str = "and") -> str:
    """`a, b and c`, or `a, b, c and 30 more`."""
    if len(names) > limit:
        names = [*names[: limit - 1], f"{len(names) - limit + 1:,} more"]
    return f"{', '.join(names[:-1])} {joiner} {names[-1]}" if len(names) > 1 else "".join(names)


def dollars(amount: float | None) -> str:
    """An unknown cost is never shown as zero, and a small one keeps two digits."""
    if amount is None:
        return "unknown"
    if amount == 0 or amount >= 0.1:
        return f"${amount:,.2f}"
    return f"${amount:.{1 - int(f'{amount:e}'.partition('e')[2])}f}"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return "unknown"
    if seconds < 90:
        return f"{seconds:.1f} s" if seconds < 10 else f"{seconds:.0f} s"
    minutes = round(seconds / 60)
    if minutes < 90:
        return f"{minutes} min"
    return f"{minutes // 60} h {minutes % 60} min" if minutes < 48 * 60 else f"{minutes / 1440:,.1f} days"
