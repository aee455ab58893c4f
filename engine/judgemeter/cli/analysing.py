"""A quicker start and end for the commands that only compute figures, and run none of the user's code."""

import atexit
import gc
import sys
from contextlib import suppress
from importlib import import_module
from typing import Any


def trim_process() -> None:
    # At exit Python would search every object of Numba's for cycles: 0.2 s.
    atexit.register(gc.freeze)
    if "scipy.linalg" in sys.modules:
        return
    # Numba imports scipy.linalg to learn whether BLAS is there, which our kernel never calls: 0.2 s.
    modules: dict[str, Any] = sys.modules
    modules["scipy.linalg"] = None
    try:
        with suppress(ImportError):
            import_module("numba.np.arraymath")
    finally:
        del modules["scipy.linalg"]
