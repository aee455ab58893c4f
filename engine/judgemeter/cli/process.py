"""Settings for the whole process. The command line owns its process; the Python API leaves these alone."""

import gc
import os
import sys
from collections.abc import Callable
from functools import wraps
from typing import Any


def tuned(command: Callable[..., None]) -> Callable[..., None]:
    """Tunes the process when the command runs, and so not for `--help`."""

    @wraps(command)
    def run(**arguments: Any) -> None:
        # Arrow's own allocator keeps about 100 MB that it has freed.
        os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
        # Calls in flight are many young objects with few cycles, which the default would scan over and over.
        gc.set_threshold(50_000, 20, 20)
        _keep_pandas_out()
        command(**arguments)

    return run


def release_memory() -> None:
    """Hands back what one stage has freed, so that the next does not come on top of it."""
    import pyarrow as pa

    gc.collect()
    pa.default_memory_pool().release_unused()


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
