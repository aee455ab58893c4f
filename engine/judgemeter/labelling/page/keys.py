"""The keyboard key of each label."""

from collections.abc import Sequence
from string import ascii_lowercase

_DIGITS = "1234567890"


def label_keys(labels: Sequence[str], reserved: str = "nu") -> list[str]:
    """A one-digit label is its own key, and 0 stands for 10. The `reserved` letters are commands."""
    letters = [letter for letter in ascii_lowercase if letter not in reserved]
    own = ["0" if label == "10" and "0" not in labels else label for label in labels]
    digits = [key for key in own if len(key) == 1 and key in _DIGITS]
    spare = iter(letters if digits else [*_DIGITS, *letters])
    return [key if key in digits else next(spare, "") for key in own]
