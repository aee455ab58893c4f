"""Signals that end a run. Each acts like Ctrl-C, so that the calls in flight are saved."""

import os
import signal
import threading
from types import FrameType

_LAST_SECONDS = 10


def interrupt_on_signals() -> threading.Event:
    """Handles Ctrl-C, a scheduler's SIGTERM and a closed terminal's SIGHUP, unless ignored, as under `nohup`.

    Returns an event that the first signal sets.
    """
    terminals = [stream for stream in (1, 2) if os.isatty(stream)]
    interrupted = threading.Event()

    def interrupt(number: int, frame: FrameType | None) -> None:
        for stream in terminals:
            if not os.isatty(stream):
                discard_output(stream)
        # Shells and `timeout` send their signal twice, and a second interrupt would not wait for replies.
        if number == signal.SIGINT or not interrupted.is_set():
            if interrupted.is_set():
                _exit_soon()
            interrupted.set()
            raise KeyboardInterrupt

    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        if (number := getattr(signal, name, None)) and signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, interrupt)
    return interrupted


def _exit_soon() -> None:
    """Python's own exit waits for threads and worker processes, and a second Ctrl-C must not hang on them."""
    timer = threading.Timer(_LAST_SECONDS, os._exit, [130])
    timer.daemon = True
    timer.start()


def discard_output(stream: int) -> None:
    """Points a file descriptor whose reader has gone at the null device, so that writes cannot fail."""
    null = os.open(os.devnull, os.O_WRONLY)
    os.dup2(null, stream)
    os.close(null)
