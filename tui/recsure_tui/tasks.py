"""Engine calls in worker threads. A worker never touches a widget: it posts its answer, and stale ones are dropped."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from threading import Event
from typing import Any

from textual.dom import DOMNode

from recsure import Job
from recsure.errors import CancelledError, InputError, as_parameter, describe, respelled


def in_words(message: str | Exception) -> str:
    """A note or an error, with settings spelled as the forms spell them."""
    return respelled(message if isinstance(message, str) else describe(message), as_parameter)


@dataclass(eq=False)
class _Request:
    work: Callable[[], Any]
    then: Callable[[Any], None]
    failed: Callable[[Exception], None]
    job: Job | None = None


class Tasks:
    """Each named lane runs one request at a time, and only its latest request is ever answered.

    `job` says where the work runs, and when it must wait.
    """

    def __init__(
        self,
        owner: DOMNode,
        job: Job | None = None,
        on_progress: Callable[[], None] = lambda: None,
        on_note: Callable[[str], None] = lambda note: None,
    ) -> None:
        self._owner, self._job, self._on_progress, self._on_note = owner, job or Job(threads=1), on_progress, on_note
        self._latest: dict[str, _Request] = {}
        self._running: dict[str, _Request] = {}
        self.progress: dict[str, str] = {}  # what each lane is doing, if it has said

    def start[T](
        self,
        lane: str,
        work: Callable[[], T],
        then: Callable[[T], None],
        failed: Callable[[Exception], None] | None = None,
    ) -> None:
        self.cancel(lane)
        self._latest[lane] = _Request(work, then, failed or self._complain)
        self._launch(lane)

    def cancel(self, *lanes: str) -> None:
        """These lanes, or all."""
        for lane in lanes or list(self._latest):
            if (request := self._latest.pop(lane, None)) and request.job:
                request.job.cancel()
            if self.progress.pop(lane, None):
                self._on_progress()

    def is_busy(self, *lanes: str) -> bool:
        """Any of these lanes, or any at all. Any thread may ask."""
        return any(lane in self._latest for lane in lanes) if lanes else bool(self._latest)

    def _complain(self, error: Exception) -> None:
        self._on_note(in_words(error))

    def _launch(self, lane: str) -> None:
        if lane in self._running or lane not in self._latest:
            return
        request = self._running[lane] = self._latest[lane]
        post, last, cancelled = self._owner.call_later, [time.monotonic()], Event()

        def report(doing: str, share: float | None) -> None:
            if share is None or time.monotonic() > last[0] + 0.15:
                last[0] = time.monotonic()
                post(self._report, lane, cancelled, f"{doing}…" if share is None else f"{doing}: {share:.0%}")

        def run(job: Job) -> None:
            request = self._running[lane]  # a finished worker lingers, so it must not hold the request's data
            answer: Callable[[], None] | None = None
            try:
                with job.running():
                    answer = partial(request.then, request.work())
            except CancelledError:
                pass
            except Exception as error:
                answer = partial(request.failed, error.with_traceback(None))
            except SystemExit:  # from a user's own model
                answer = partial(request.failed, InputError("The work called exit()"))
            post(self._deliver, lane, request, answer)

        request.job = replace(self._job, on_progress=report, on_note=partial(post, self._on_note), cancelled=cancelled)
        self._owner.run_worker(partial(run, request.job), lane, description=lane, thread=True, exit_on_error=False)

    def _report(self, lane: str, cancelled: Event, doing: str) -> None:
        if not cancelled.is_set():
            self.progress[lane] = doing
            self._on_progress()

    def _deliver(self, lane: str, request: _Request, answer: Callable[[], None] | None) -> None:
        del self._running[lane]
        if self._latest.get(lane) is request:
            self.cancel(lane)
            if answer:
                answer()
        self._launch(lane)
