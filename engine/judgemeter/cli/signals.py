"""Signals that end a run. Each acts like Ctrl-C, so that the calls in flight are saved."""

import os
import signal
from types import FrameType


def interrupt_on_signals() -> None:
    """Handles a scheduler's SIGTERM and a closed terminal's SIGHUP, unless ignored, as under `nohup`."""
    terminals = [stream for stream in (1, 2) if os.isatty(stream)]
    interrupted = False

    def interrupt(number: int, frame: FrameType | None) -> None:
        nonlocal interrupted
        for stream in terminals:
            if not os.isatty(stream):
                discard_output(stream)
        # Shells and `timeout` send their signal twice, and a second interrupt would not wait for replies.
        if not interrupted:
            interrupted = True
            raise KeyboardInterrupt

    for name in ("SIGTERM", "SIGHUP"):
        if (number := getattr(signal, name, None)) and signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, interrupt)


def discard_output(stream: int) -> None:
    """Points a file descriptor whose reader has gone at the null device, so that writes cannot fail."""
    null = os.open(os.devnull, os.O_WRONLY)
    os.dup2(null, stream)
    os.close(null)
