"""Other ways to make the same calls: python -m benchmarks.peers PEER BASE_URL ITEMS JUDGES IN_FLIGHT OUT

`bare` is the baseline: aiohttp on uvloop appending JSON lines, with no limits, retries or resume.
`raw` is the floor: the same loop on sockets, with no HTTP library. It reads only the simulator's replies.
"""

import asyncio
import os
import sys
from collections.abc import Awaitable, Callable, Iterator
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import orjson
import uvloop

from benchmarks.harness import SYSTEM

# The module that each needs.
PEERS = {"lm-deluge": "lm_deluge", "openai": "openai", "inspect": "inspect_ai"}

SCHEMA = {
    "type": "object",
    "properties": {"rationale": {"type": "string"}, "verdict": {"type": "string", "enum": ["pass", "fail"]}},
    "required": ["rationale", "verdict"],
    "additionalProperties": False,
}
FORMAT = {"type": "json_schema", "json_schema": {"name": "verdict", "strict": True, "schema": SCHEMA}}


def prompts(items: Path) -> Iterator[tuple[str, str]]:
    with items.open("rb") as file:
        for item in map(orjson.loads, file):
            yield item["item_id"], f"Question: {item['question']}\nAnswer: {item['answer']}"


async def _loop(
    ask: Callable[[dict[str, Any]], Awaitable[str]], items: Path, judges: int, in_flight: int, out: Path
) -> None:
    calls = ((item, prompt, f"m{judge}") for item, prompt in prompts(items) for judge in range(judges))

    async def work() -> None:
        for item, prompt, model in calls:
            messages = [{"role": "system", "content": SYSTEM}, {"role": "user", "content": prompt}]
            reply = await ask({"model": model, "messages": messages, "response_format": FORMAT})
            file.write(orjson.dumps({"item_id": item, "judge": model, **orjson.loads(reply)}) + b"\n")

    with out.open("wb") as file:
        await asyncio.gather(*(work() for _ in range(in_flight)))


async def bare(base_url: str, *load: Any) -> None:
    import aiohttp

    async def ask(body: dict[str, Any]) -> str:
        async with session.post(url, data=orjson.dumps(body), headers=headers) as response:
            return orjson.loads(await response.read())["choices"][0]["message"]["content"]

    url, headers = f"{base_url}/chat/completions", {"content-type": "application/json"}
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session:
        await _loop(ask, *load)


class _RawConnection(asyncio.Protocol):
    reply: asyncio.Future[bytes]
    received = b""

    def data_received(self, data: bytes) -> None:
        self.received += data
        head, blank_line, body = self.received.partition(b"\r\n\r\n")
        if blank_line and len(body) == int(head.partition(b"Content-Length: ")[2].partition(b"\r")[0]):
            self.received = b""
            self.reply.set_result(body)


async def raw(base_url: str, *load: Any) -> None:
    async def ask(body: dict[str, Any]) -> str:
        socket, connection = (
            idle.pop() if idle else await loop.create_connection(_RawConnection, url.hostname, url.port)
        )
        content, connection.reply = orjson.dumps(body), loop.create_future()
        socket.write(b"%bContent-Length: %d\r\n\r\n%b" % (head, len(content), content))
        reply = await connection.reply
        idle.append((socket, connection))
        return orjson.loads(reply)["choices"][0]["message"]["content"]

    url, loop, idle = urlsplit(f"{base_url}/chat/completions"), asyncio.get_running_loop(), []
    head = f"POST {url.path} HTTP/1.1\r\nHost: {url.netloc}\r\nContent-Type: application/json\r\n".encode()
    await _loop(ask, *load)


async def openai(base_url: str, *load: Any) -> None:
    from openai import AsyncOpenAI

    async def ask(body: dict[str, Any]) -> str:
        return (await client.chat.completions.create(**body)).choices[0].message.content

    async with AsyncOpenAI(base_url=base_url, api_key="none") as client:
        await _loop(ask, *load)


def lm_deluge(base_url: str, items: Path, judges: int, in_flight: int, out: Path) -> None:
    from lm_deluge import Conversation, LLMClient
    from lm_deluge.models import register_model

    with out.open("wb") as file:
        for model in (f"m{judge}" for judge in range(judges)):
            register_model(
                id=model, name=model, api_base=base_url, api_key_env_var="SIM_API_KEY", supports_json=True
            )
            limits = {"max_requests_per_minute": 10**9, "max_tokens_per_minute": 10**12}
            client = LLMClient(model, max_concurrent_requests=in_flight, **limits)
            asked = [Conversation().system(SYSTEM).user(prompt) for _, prompt in prompts(items)]
            for reply in client.process_prompts_sync(asked, show_progress=False, output_schema=SCHEMA):
                file.write(orjson.dumps(orjson.loads(reply.completion)) + b"\n")


def inspect(base_url: str, items: Path, judges: int, in_flight: int, out: Path) -> None:
    import inspect_ai
    from inspect_ai.dataset import Sample
    from inspect_ai.model import ResponseSchema
    from inspect_ai.solver import generate, system_message

    for judge in range(judges):
        samples = [Sample(input=prompt, id=item) for item, prompt in prompts(items)]
        inspect_ai.eval(
            inspect_ai.Task(samples, solver=[system_message(SYSTEM), generate()]),
            model=f"openai-api/sim/m{judge}",
            model_base_url=base_url,
            max_connections=in_flight,
            response_schema=ResponseSchema(name="verdict", json_schema=SCHEMA),
            log_dir=str(out),
            display="none",
        )


def main(peer: str, base_url: str, items: str, judges: str, in_flight: str, out: str) -> None:
    os.environ.update(SIM_API_KEY="none", HF_HUB_OFFLINE="1", DO_NOT_TRACK="1", no_proxy="127.0.0.1")
    load = (base_url, Path(items), int(judges), int(in_flight), Path(out))
    client = {"bare": bare, "raw": raw, "openai": openai, "lm-deluge": lm_deluge, "inspect": inspect}[peer]
    if running := client(*load):
        uvloop.run(running)


if __name__ == "__main__":
    main(*sys.argv[1:])
