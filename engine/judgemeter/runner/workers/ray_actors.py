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
from judgemeter.runner.calls.calls import Call
from judgemeter.runner.send.engine import Job
from judgemeter.runner.workers.pool import WorkerHandle
from judgemeter.runner.workers.worker import Worker, WorkReport, WorkRequest

try:
    import ray
except ImportError:
    raise InputError("--ray needs Ray. Install judgemeter with its extra: pip install '.[ray]'.") from None


class RayHandle:
    def __init__(self) -> None:
        options = {"num_cpus": 1, "max_restarts": -1, "max_task_retries": 3, "scheduling_strategy": "SPREAD"}
        self.actor: Any = ray.remote(**options)(Worker).remote()

    async def start(self, job: Job) -> bool | None:
        try:
            await self.actor.start.remote(job)
        except ray.exceptions.RayActorError:
            return None
        return True

    async def exchange(self, request: WorkRequest) -> WorkReport | None:
        request = replace(request, calls={s: [*map(_portable, own)] for s, own in request.calls.items()})
        # Not retried by Ray: a second exchange would hand over the same calls and miss the first's replies.
        try:
            report: WorkReport | None = await self.actor.exchange.options(max_task_retries=0).remote(request)
        except ray.exceptions.RayActorError:
            return None
        return report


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
        for handle in handles:
            ray.kill(handle.actor)
        if ours:
            ray.shutdown()
