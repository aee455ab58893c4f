"""`judgemeter sim`."""

import contextlib
import os
import signal
import sys
import time
from dataclasses import fields
from typing import Annotated, Any

import typer

from judgemeter.errors import InputError, did_you_mean
from judgemeter.sim.config import FAULT_KINDS, SimConfig, SimJudge


def _option(text: str, *names: str, metavar: str | None = None) -> Any:
    return typer.Option(*names, help=text, metavar=metavar)


def command(
    port: Annotated[int, typer.Option(min=0, max=65535, help="On 127.0.0.1; 0 takes a free one.")] = 8765,
    judge: Annotated[
        list[str] | None,
        _option(
            "A model's habits, such as small:accuracy=0.8,leniency=0.1. Also latency, position_bias, "
            "squeeze, trial_noise, served_as, rpm, daily_quota, context and credit_for. Repeatable. "
            "Other models are always right.",
            metavar="MODEL:KEY=VALUE,...",
        ),
    ] = None,
    latency: Annotated[float, _option("Seconds before each reply.")] = 0,
    jitter: Annotated[float, _option("The share by which latency varies, either way.")] = 0,
    rpm: Annotated[float | None, _option("Requests a minute, enforced second by second.")] = None,
    tpm: Annotated[float | None, _option("Tokens a minute, enforced second by second.")] = None,
    concurrency: Annotated[int | None, _option("Open requests beyond this get 429.")] = None,
    window: Annotated[float, _option("Count --rpm and --tpm over this many seconds.")] = 1,
    per_model: Annotated[bool, _option("Give each model its own --rpm and --tpm.")] = False,
    slots: Annotated[int | None, _option("Calls that are worked on at once.")] = None,
    queue: Annotated[bool, _option("Queue the calls beyond --slots, or answer 503.")] = True,
    limit_headers: Annotated[bool, _option("State the limits in response headers.")] = True,
    retry_after: Annotated[bool, _option("Say in a 429 how long to wait.")] = True,
    key_env: Annotated[
        str | None, _option("Require the key that this variable holds.", metavar="NAME")
    ] = None,
    quota: Annotated[int | None, _option("Calls answered before the account runs out.")] = None,
    fault_share: Annotated[float, _option("The share of attempts that meet a fault.")] = 0,
    fault_kinds: Annotated[str, _option("The faults to draw from.", metavar="A,B")] = ",".join(FAULT_KINDS),
    refused_share: Annotated[float, _option("The share of prompts that are refused.")] = 0,
    truncated_share: Annotated[float, _option("The share of replies cut off at the output cap.")] = 0,
    unparseable_share: Annotated[float, _option("The share of replies with no verdict.")] = 0,
    batch_delay: Annotated[float, _option("Seconds until a batch ends.")] = 0,
    batch_expired_share: Annotated[float, _option("The share of batched calls that expire.")] = 0,
    batch_errored_share: Annotated[float, _option("The share of batched calls that meet an error.")] = 0,
    batch_max_requests: Annotated[int | None, _option("Calls in a batch. Default: the API's own.")] = None,
    batch_max_bytes: Annotated[int | None, _option("Bytes in a batch. Default: the API's own.")] = None,
    seed: Annotated[int, _option("Fixes the verdicts and the faults.")] = 0,
    batch_create_delay: Annotated[float, _option("Seconds that creating a batch takes.")] = 0,
    batch_token_limit: Annotated[int | None, _option("Input tokens that OpenAI's batch queue holds.")] = None,
    dense_data: Annotated[
        bool, _option("Count a token for each character of encoded data.", "--dense-data")
    ] = False,
    reasoning_tokens: Annotated[int, _option("Hidden output tokens before each answer.")] = 0,
    ignore_max_completion_tokens: Annotated[
        bool, _option("Honour only max_tokens, as DeepSeek does.", "--ignore-max-completion-tokens")
    ] = False,
    bill_lost_replies: Annotated[
        bool, _option("Bill the faults cut, reset, blank, hang and 504.", "--bill-lost-replies")
    ] = False,
    service_tier: Annotated[str | None, _option("The tier that OpenAI's replies name.")] = None,
    encoding: Annotated[str | None, _option("Compress replies: gzip, deflate, br or zstd.")] = None,
    token_seconds: Annotated[
        float | None, _option("Require keys from POST /token, which last this long.")
    ] = None,
    expired_status: Annotated[int, _option("The status for an expired key: 401 or 403.")] = 401,
) -> None:
    """Serve a simulated provider, to try a spec without a key or a bill.

    The first line printed is the base URL. It speaks every wire API, and GET /stats gives its ledger.
    """
    from judgemeter.sim.server import serve

    if key_env is not None and not os.environ.get(key_env):
        raise InputError("--key-env names a variable that is not set. Give the name of one that holds a key.")
    config = SimConfig(
        judges=dict(map(_read_judge, judge or [])),
        seed=seed,
        latency=latency,
        jitter=jitter,
        rpm=rpm,
        tpm=tpm,
        concurrency=concurrency,
        window=window,
        per_model=per_model,
        slots=slots,
        queue=queue,
        limit_headers=limit_headers,
        retry_after=retry_after,
        key=os.environ[key_env] if key_env else None,
        quota=quota,
        fault_share=fault_share,
        fault_kinds=tuple(kind.strip() for kind in fault_kinds.split(",")),
        refused_share=refused_share,
        truncated_share=truncated_share,
        unparseable_share=unparseable_share,
        batch_delay=batch_delay,
        batch_expired_share=batch_expired_share,
        batch_errored_share=batch_errored_share,
        batch_max_requests=batch_max_requests,
        batch_max_bytes=batch_max_bytes,
        batch_create_delay=batch_create_delay,
        batch_token_limit=batch_token_limit,
        dense_data=dense_data,
        reasoning_tokens=reasoning_tokens,
        ignore_max_completion_tokens=ignore_max_completion_tokens,
        bill_lost_replies=bill_lost_replies,
        service_tier=service_tier,
        encoding=encoding,
        token_seconds=token_seconds,
        expired_status=expired_status,
    )
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with serve(config, port=port) as sim, contextlib.suppress(KeyboardInterrupt):
        print(sim.base_url, flush=True)
        print(f"Every verdict is simulated. Ledger: {sim.origin}/stats. Ctrl-C stops.", file=sys.stderr)
        while True:
            time.sleep(0.5)


def _read_judge(text: str) -> tuple[str, SimJudge]:
    # A model's name may hold a colon itself, as in llama3:8b.
    model = text.partition("=")[0].rpartition(":")[0]
    if not model or "=" not in text:
        raise InputError(f'--judge "{text}": write it like small:accuracy=0.8,leniency=0.1.')
    known = [field.name for field in fields(SimJudge)]
    habits: dict[str, Any] = {}
    for setting in text[len(model) + 1 :].split(","):
        name, _, value = (part.strip() for part in setting.partition("="))
        if name not in known:
            hint = did_you_mean(name, known) or f" Choose from {', '.join(known)}."
            raise InputError(f'--judge "{text}": "{name}" is not a setting.{hint}')
        try:
            habits[name] = value if name == "served_as" else float(value)
        except ValueError:
            raise InputError(f'--judge "{text}": {name} needs a number, such as {name}=0.8.') from None
    return model, SimJudge(**habits)
