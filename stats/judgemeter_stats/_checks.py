"""Checks on scalar arguments."""

from collections.abc import Collection
from numbers import Integral, Real

from ._estimate import StatsError


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise StatsError(f"{name} is {value!r}. Use one of: {', '.join(choices)}.")


def check_share(name: str, value: object) -> None:
    if not isinstance(value, Real) or not 0 < float(value) < 1:
        raise StatsError(f"{name} is {value!r}. Give a number above 0 and below 1.")


def check_count(name: str, value: object, least: int = 0) -> int:
    if not isinstance(value, Real) or not float(value).is_integer() or float(value) < least:
        raise StatsError(f"{name} is {value!r}. Give a whole number, {least} or more.")
    return int(value) if isinstance(value, Integral) else int(float(value))


def check_size(name: str, value: object) -> None:
    if not isinstance(value, Real) or not float(value) >= 0:
        raise StatsError(f"{name} is {value!r}. Give a number, 0 or more.")


def check_successes(successes: object, n: object) -> tuple[int, int]:
    x, total = check_count("successes", successes), check_count("n", n)
    if x > total:
        raise StatsError(f"successes is {x}, which is more than n ({total}).")
    return x, total
