"""Async twins of the verbs. Each does its work on a thread, so the caller's event loop goes on."""

from collections.abc import Awaitable, Callable
from functools import partial, wraps
from typing import ParamSpec, TypeVar

from anyio.to_thread import run_sync

from judgemeter.api.bench import bench
from judgemeter.api.choose import choose
from judgemeter.api.compare import compare
from judgemeter.api.export import export
from judgemeter.api.gate import gate
from judgemeter.api.label import label
from judgemeter.api.plan import plan
from judgemeter.api.rank import rank
from judgemeter.api.report import report
from judgemeter.api.sample import sample

P = ParamSpec("P")
T = TypeVar("T")


def _twin(verb: Callable[P, T]) -> Callable[P, Awaitable[T]]:
    @wraps(verb)
    async def call(*args: P.args, **kwargs: P.kwargs) -> T:
        return await run_sync(partial(verb, *args, **kwargs))

    call.__name__ = call.__qualname__ = f"{verb.__name__}_async"
    return call


bench_async = _twin(bench)
choose_async = _twin(choose)
compare_async = _twin(compare)
export_async = _twin(export)
gate_async = _twin(gate)
label_async = _twin(label)
plan_async = _twin(plan)
rank_async = _twin(rank)
report_async = _twin(report)
sample_async = _twin(sample)
