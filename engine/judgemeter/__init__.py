"""Run LLM judges at audit scale and find out whether their scores can be believed."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from judgemeter.api import display as _display

if TYPE_CHECKING:
    from judgemeter.api.async_verbs import bench_async as bench_async
    from judgemeter.api.async_verbs import choose_async as choose_async
    from judgemeter.api.async_verbs import compare_async as compare_async
    from judgemeter.api.async_verbs import export_async as export_async
    from judgemeter.api.async_verbs import gate_async as gate_async
    from judgemeter.api.async_verbs import label_async as label_async
    from judgemeter.api.async_verbs import plan_async as plan_async
    from judgemeter.api.async_verbs import rank_async as rank_async
    from judgemeter.api.async_verbs import report_async as report_async
    from judgemeter.api.async_verbs import sample_async as sample_async
    from judgemeter.api.bench import bench as bench
    from judgemeter.api.choose import choose as choose
    from judgemeter.api.compare import compare as compare
    from judgemeter.api.export import export as export
    from judgemeter.api.gate import gate as gate
    from judgemeter.api.init import init as init
    from judgemeter.api.label import label as label
    from judgemeter.api.plan import plan as plan
    from judgemeter.api.rank import rank as rank
    from judgemeter.api.report import report as report
    from judgemeter.api.run import run as run
    from judgemeter.api.run import run_async as run_async
    from judgemeter.api.sample import sample as sample
    from judgemeter.errors import JudgemeterError as JudgemeterError
    from judgemeter.spec.load import load_spec as load_spec

# Each name's module is imported on first use, so that `--help` starts at once.
_HOMES = {
    "JudgemeterError": "errors",
    "bench": "api.bench",
    "choose": "api.choose",
    "compare": "api.compare",
    "export": "api.export",
    "gate": "api.gate",
    "plan": "api.plan",
    "rank": "api.rank",
    "report": "api.report",
    "run": "api.run",
    "run_async": "api.run",
    "init": "api.init",
    "label": "api.label",
    "load_spec": "spec.load",
    "sample": "api.sample",
    "bench_async": "api.async_verbs",
    "choose_async": "api.async_verbs",
    "compare_async": "api.async_verbs",
    "export_async": "api.async_verbs",
    "gate_async": "api.async_verbs",
    "label_async": "api.async_verbs",
    "plan_async": "api.async_verbs",
    "rank_async": "api.async_verbs",
    "report_async": "api.async_verbs",
    "sample_async": "api.async_verbs",
}

__all__ = list(_HOMES)

_display.register()


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'judgemeter' has no attribute {name!r}")
    return getattr(import_module(f"judgemeter.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(_HOMES)
