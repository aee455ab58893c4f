"""Settings for the whole process. The command line owns its process; the Python API leaves these alone."""

import atexit
import gc
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from importlib import import_module
from typing import Any

from judgemeter.cli.failures import exit_on_error

_M_ARENA_MAX = -8


def tuned(command: Callable[..., None]) -> Callable[..., None]:
    """Wrap a command so that the process is tuned when the command runs, but not for `--help`."""

    @wraps(command)
    def run(**arguments: Any) -> None:
        # Arrow's own allocator keeps about 100 MB that it has freed.
        os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
        # Calls in flight are many young objects with few cycles, which the default would scan over and over.
        gc.set_threshold(50_000, 20, 20)
        _share_one_heap()
        _keep_pandas_out()
        # Typer itself would exit with 1 on a closed pipe or an EOFError.
        with exit_on_error():
            command(**arguments)

    return run


def trim_process() -> None:
    """Speed up the start and the exit of a command that computes figures and runs no user code."""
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


def release_memory() -> None:
    """Return freed memory to the system, so that one stage's peak does not add to the next one's."""
    import pyarrow as pa

    gc.collect()
    pa.default_memory_pool().release_unused()


def _share_one_heap() -> None:
    """glibc gives each thread a heap, which keeps up to 64 MB that no other thread can use."""
    if sys.platform == "linux":
        import ctypes

        with suppress(OSError, AttributeError):
            ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def _keep_pandas_out() -> None:
    """Arrow imports pandas, if it can, to ask whether its first list is a Series: 0.3 s and 40 MB."""
    if "pandas" in sys.modules:
        return
    import pyarrow as pa

    sys.meta_path.insert(0, finder := _NoPandas())
    try:
        pa.array([0])
    finally:
        sys.meta_path.remove(finder)


class _NoPandas:
    def find_spec(self, name: str, path: object, target: object = None) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)
