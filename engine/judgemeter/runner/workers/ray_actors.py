"""Workers as Ray actors. Ray places and restarts them; batches return to the driver, with no shared disk."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

from judgemeter.errors import InputError, excerpt
from judgemeter.judging.parts import image_bytes
from judgemeter.judging.rich.images import Image
from judgemeter.runner.calls.calls import Call, Parcel
from judgemeter.runner.send.engine import Job
from judgemeter.runner.workers.code import Code
from judgemeter.runner.workers.pool import WorkerDiedError, WorkerHandle
from judgemeter.runner.workers.worker import Worker, WorkReport, WorkRequest

try:
    import ray
except ImportError:
    raise InputError("--ray needs Ray. Install judgemeter with its extra: pip install '.[ray]'.") from None


class RayHandle:
    remote = True

    def __init__(self) -> None:
        self.has_files = False
        options = {"num_cpus": 1, "max_restarts": -1, "max_task_retries": 3, "scheduling_strategy": "SPREAD"}
        self.actor: Any = ray.remote(**options)(Worker).remote()

    async def start(self, job: Job, code: Code) -> None:
        await _answer(self.actor.start.remote(job, code))
        self.has_files = bool(code.files)

    async def exchange(self, request: WorkRequest) -> WorkReport:
        calls = {
            stream: own if isinstance(own, Parcel) else [*map(_portable, own)]
            for stream, own in request.calls.items()
        }
        # Not retried by Ray: a second exchange would hand over the same calls and miss the first's replies.
        asked = self.actor.exchange.options(max_task_retries=0).remote(replace(request, calls=calls))
        report: WorkReport | None = await _answer(asked)
        if report is None:
            raise WorkerDiedError
        return report


async def _answer(asked: Any) -> Any:
    try:
        return await asked
    except ray.exceptions.RayError as error:
        # Ray's message may hold a traceback, whose last line has the cause.
        cause = excerpt(str(error).strip().rpartition("\n")[2], 300)
        raise WorkerDiedError(
            f"Check that every node has this version of judgemeter. Ray said: {cause}"
        ) from None


def _portable(call: Call) -> Call:
    """The call with its image files inside it, since another node may not have them."""
    if image_bytes(call.prompt):
        # If a file has changed, the worker fails to read it too, and records that for the call.
        with suppress(InputError):
            parts = [
                (role, replace(part, url=part.address(), file="") if isinstance(part, Image) else part)
                for role, part in call.prompt
            ]
            return call._replace(prompt=parts)
    return call


@contextmanager
def ray_workers(address: str, count: int | None) -> Iterator[list[WorkerHandle]]:
    """Without a count, one worker for each node, and at least two."""
    ours = not ray.is_initialized()
    if ours:
        os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
        try:
            ray.init(address or None, logging_level=logging.ERROR, log_to_driver=False)
        except (OSError, ValueError, RuntimeError) as error:
            raise InputError(f"--ray: cannot reach the cluster ({excerpt(str(error), 200)}).") from None
    handles = []
    try:
        cores = max(1, int(ray.cluster_resources().get("CPU", 1)))
        nodes = sum(node["Alive"] for node in ray.nodes())
        # An actor that finds no core would wait for ever, and its calls with it.
        handles = [RayHandle() for _ in range(min(count or max(nodes, 2), cores))]
        yield list(handles)
    finally:
        if removals := [handle.actor.remove_files.remote() for handle in handles if handle.has_files]:
            ray.wait(removals, num_returns=len(removals), timeout=2)
        for handle in handles:
            ray.kill(handle.actor)
        if ours:
            ray.shutdown()
