"""Short-lived keys, which the simulated provider issues at /token and accepts until they expire."""

import secrets
import time
from collections import Counter

from judgemeter.sim.config import SimConfig


class Tokens:
    def __init__(self) -> None:
        self._issued: dict[str, float] = {}
        self._uses: Counter[str] = Counter()

    def __contains__(self, token: str) -> bool:
        return token in self._issued

    def issue(self) -> str:
        token = f"sim-token-{secrets.token_hex(16)}"
        self._issued[token] = time.monotonic()
        return token

    def use(self, token: str, config: SimConfig) -> bool:
        """False if the token has expired."""
        self._uses[token] += 1
        if config.token_uses is not None and self._uses[token] > config.token_uses:
            return False
        return config.token_seconds is None or time.monotonic() - self._issued[token] <= config.token_seconds
