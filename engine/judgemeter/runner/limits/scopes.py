"""Which judges share a limit, and how many calls they may have open."""

import math
from urllib.parse import urlsplit

from judgemeter.spec.hosts.presets import PRESETS
from judgemeter.spec.judges import Provider
from judgemeter.spec.model import Spec

FIRST_CONCURRENCY = 64
_MOST_BY_LATENCY, _MOST_BY_RPM = 256, 1024

# A lane, and the model where each has limits of its own. A stream of calls never waits for another.
Stream = tuple[str, str | None]


def streams_of(spec: Spec, lanes: dict[str, list[str]]) -> dict[Stream, list[str]]:
    """The judges of each stream, given those of each lane."""
    streams: dict[Stream, list[str]] = {}
    for lane, judges in lanes.items():
        provider = spec.providers.get(lane)
        apart = provider is not None and _limits_each_model(provider)
        for judge in judges:
            streams.setdefault((lane, spec.judges[judge].model if apart else None), []).append(judge)
    return streams


def _limits_each_model(provider: Provider) -> bool:
    """A rate that the spec states is the whole provider's."""
    if provider.rpm or provider.tpm:
        return False
    if provider.preset:
        return PRESETS[provider.preset].limits_per_model
    host = urlsplit(provider.base_url).hostname or ""
    known = [urlsplit(one.base_url or "").hostname for one in PRESETS.values() if one.limits_per_model]
    return provider.api in ("anthropic", "azure", "gemini") or host in known or host.endswith(".azure.com")


def concurrency_of(provider: Provider, share: float = 1.0) -> int:
    """The stated concurrency, or else enough to reach the stated `rpm` if calls take ten seconds."""
    if provider.concurrency is not None:
        return part_of(provider.concurrency, share)
    if provider.preset and (local := PRESETS[provider.preset].first_concurrency):
        return part_of(local, share)
    return min(max(FIRST_CONCURRENCY, math.ceil((provider.rpm or 0) * share / 6)), _MOST_BY_RPM)


def most_concurrency(provider: Provider, share: float = 1.0) -> int:
    first = concurrency_of(provider, share)
    return first if provider.concurrency else max(first, part_of(_MOST_BY_LATENCY, share))


def part_of(concurrency: int, share: float) -> int:
    return max(1, math.floor(concurrency * share + 1e-9))
