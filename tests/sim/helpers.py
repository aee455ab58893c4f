from contextlib import contextmanager

import httpx
import orjson

from judgemeter.sim.config import SimConfig
from judgemeter.sim.server import serve
from tests.providers.helpers import KEY, ask, endpoint_of


@contextmanager
def connected(**settings):
    """A simulated provider and a plain client for it."""
    with serve(SimConfig(**settings)) as sim, httpx.Client(trust_env=False, timeout=10) as client:
        yield sim, client


def call(sim, client, api="openai", text="Is it right? [truth fail]", key=KEY, **judge):
    endpoint = endpoint_of({"api": api, "base_url": sim.base_url}, **judge)
    done = client.post(
        endpoint.url, headers=endpoint.headers(key), content=orjson.dumps(endpoint.body(ask(text)))
    )
    return endpoint.read(done.status_code, done.headers, done.content)
