"""How the process starts and ends: its standard streams may be closed or full, and a signal may come at any time."""

import gc
import os
import select
import signal
import sys
from threading import Thread
from typing import NoReturn

from recsure.reporting.files import undo_unfinished


def open_streams() -> None:
    """Stand in for closed streams, whose numbers would go to the next files. Writing results to one still fails."""
    for name, access, mode in (("stdin", os.O_RDONLY, "r"), ("stdout", os.O_RDONLY, "w"), ("stderr", os.O_WRONLY, "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.open(os.devnull, access), mode, closefd=False))
    # With a buffer in any case: under PYTHONUNBUFFERED, a write that only partly fits would pass for a whole one.
    sys.stdout = os.fdopen(1, "w", encoding="utf-8", closefd=False)


def flush_streams() -> None:
    """What cannot be written is dropped. Python would try again on its way out, and complain."""
    for stream in (sys.stdout, sys.stderr):
        try:
            getattr(stream, "wrapped", stream).flush()  # after a closed pipe, click's wrapper would hide the fault
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def put_off_collecting() -> None:
    """Importing the libraries makes many objects, and no garbage. So the first collection comes late."""

    def collect_as_usual(phase: str, details: object) -> None:
        gc.set_threshold(50_000)
        gc.callbacks.remove(collect_as_usual)

    gc.set_threshold(350_000)
    gc.callbacks.append(collect_as_usual)


def let_idle_threads_sleep() -> None:
    """From the moment that OpenBLAS is loaded, its threads spin for a while, on cores that have other work."""
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")  # 2²⁰ cycles


def clean_up_on_signals() -> None:
    """A signal that is ignored, as under nohup, stays so."""
    for number in signal.Signals:
        if number.name in ("SIGTERM", "SIGHUP") and signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, end_by_signal)


def end_with_the_terminal() -> None:
    """A parent such as make keeps the hangup signal to itself, and Textual would read the dead terminal for ever."""

    def watch() -> None:
        terminal = select.poll()
        terminal.register(0, select.POLLHUP)
        if any(events & select.POLLHUP for _, events in terminal.poll()):
            os.kill(os.getpid(), signal.SIGHUP)

    if hasattr(signal, "SIGHUP"):
        signal.signal(signal.SIGHUP, end_by_signal)
        Thread(target=watch, daemon=True).start()


def end_by_signal(number: int, frame: object) -> None:
    """Remove unfinished files, and let the signal take its course."""
    undo_unfinished()
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
    os._exit(128 + number)  # a container's first process outlives its own signals


def exit_at_once(status: int) -> NoReturn:
    """Without waiting for other threads: one may be compiling, which nothing can interrupt."""
    undo_unfinished()
    os._exit(status)
