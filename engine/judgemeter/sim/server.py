"""The simulated provider as an HTTP server on loopback."""

import socket
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from aiohttp import web

from judgemeter.errors import InputError
from judgemeter.runner.loop import start_loop
from judgemeter.sim.batch.anthropic import AnthropicBatches
from judgemeter.sim.batch.openai import OpenAIBatches
from judgemeter.sim.config import SimConfig
from judgemeter.sim.dialects import ANTHROPIC, CHAT, GEMINI, RESPONSES
from judgemeter.sim.errors import ApiError
from judgemeter.sim.provider import Provider, json_response

_HOST = "127.0.0.1"
_MAX_REQUEST_BYTES = 300 * 2**20
_BACKLOG = 4096
_VERTEX = "/v1/projects/{project}/locations/{location}"
_ROUTES = {
    "/v1/chat/completions": CHAT,
    "/v1/responses": RESPONSES,
    "/v1/messages": ANTHROPIC,
    "/v1/models/{model:.+}:generateContent": GEMINI,
    "/v1beta/models/{model:.+}:generateContent": GEMINI,
    "/openai/v1/chat/completions": CHAT,
    "/openai/deployments/{model}/chat/completions": CHAT,
    "/openai/v1/responses": RESPONSES,
    "/anthropic/v1/messages": ANTHROPIC,
    _VERTEX + "/publishers/google/models/{model}:generateContent": GEMINI,
    _VERTEX + "/publishers/anthropic/models/{model}:rawPredict": ANTHROPIC,
    _VERTEX + "/endpoints/openapi/chat/completions": CHAT,
}


class Simulator:
    """A running server. `base_url` serves every API; `origin` is the same without `/v1`."""

    def __init__(self, origin: str, provider: Provider) -> None:
        self.origin = origin
        self.base_url = origin + "/v1"
        self.ledger = provider.ledger
        self._provider = provider

    def reconfigure(self, config: SimConfig) -> None:
        """Changes the behaviour between runs, keeping the address, the ledger and the batches."""
        self._provider.configure(config)


def _application(provider: Provider) -> web.Application:
    async def stats(request: web.Request) -> web.Response:
        return json_response(provider.ledger.to_dict())

    async def token(request: web.Request) -> web.Response:
        provider.ledger.keys_issued += 1
        return json_response({"access_token": provider.tokens.issue(), "token_type": "Bearer"})

    async def unknown(request: web.Request) -> web.Response:
        message = f"The simulated provider has no route {request.method} {request.path}."
        return provider.error(CHAT, ApiError("missing", message))

    app = web.Application(client_max_size=_MAX_REQUEST_BYTES)
    app.add_routes(web.post(path, partial(provider.call, dialect)) for path, dialect in _ROUTES.items())
    app.add_routes([*OpenAIBatches(provider).routes(), *AnthropicBatches(provider).routes()])
    app.add_routes([web.get("/stats", stats), web.get("/v1/stats", stats), web.post("/token", token)])
    app.add_routes([web.route("*", "/{rest:.*}", unknown)])
    return app


@contextmanager
def serve(
    config: SimConfig | None = None, *, port: int = 0, ssl_context: ssl.SSLContext | None = None
) -> Iterator[Simulator]:
    """Runs the server on a thread of its own until the block ends. Port 0 takes a free one."""
    provider = Provider(config or SimConfig())
    try:
        listener = socket.create_server((_HOST, port), backlog=_BACKLOG)
    except OSError as error:
        raise InputError(
            f"sim: port {port} is taken or not allowed. Choose another, or 0 for any."
        ) from error
    origin = f"{'https' if ssl_context else 'http'}://{_HOST}:{listener.getsockname()[1]}"
    runner = web.AppRunner(_application(provider), access_log=None, shutdown_timeout=0.05)
    with listener, start_loop() as portal:
        portal.call(runner.setup)
        try:
            portal.call(web.SockSite(runner, listener, ssl_context=ssl_context, backlog=_BACKLOG).start)
            yield Simulator(origin, provider)
        finally:
            portal.call(runner.cleanup)
