"""Blocks of work on threads or a cluster, with progress and cancellation."""

import logging
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Protocol

from recsure._runtime.machine import CORES
from recsure.errors import CancelledError


class Remote(Protocol):
    def map(self, function: Callable[[Any, Any], Any], shared: Any, blocks: Sequence[Any]) -> Iterator[Any]: ...

    def close(self) -> None: ...


@dataclass(frozen=True)
class Job:
    """How engine calls run inside `with job.running():`, and where their progress and notes go.

    `on_progress` gets what is being done and the share that is finished, or None if that is unknown.
    The work pauses between blocks for as long as `must_wait` says so. With `keeps_medians`, kNN keeps the medians of
    its reliability in the user's cache folder.
    """

    threads: int = CORES
    on_progress: Callable[[str, float | None], None] = lambda doing, share: None
    on_note: Callable[[str], object] = logging.getLogger("recsure").warning
    cluster: Remote | None = None
    must_wait: Callable[[], bool] = lambda: False
    cancelled: threading.Event = field(default_factory=threading.Event)
    keeps_medians: bool = False

    @contextmanager
    def running(self) -> Iterator[None]:
        token = _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)

    def cancel(self) -> None:
        """Stop at the next block. Any thread may call this."""
        self.cancelled.set()


_current: ContextVar[Job] = ContextVar("job")


def current() -> Job:
    return _current.get(None) or Job()


def locally() -> AbstractContextManager[None]:
    """For work that would spend longer sending its inputs to a cluster than using them."""
    return replace(current(), cluster=None).running()


def sharing_cores(parts: int) -> AbstractContextManager[None]:
    """For long parts, one more than there are cores. If the job may use every core, none waits while the last runs."""
    job = current()
    return replace(job, threads=parts if 1 < CORES == job.threads == parts - 1 else job.threads).running()


@contextmanager
def meanwhile(prepare: Callable[[], object]) -> Iterator[None]:
    """On a spare thread, if the job has one, get ready something that would otherwise be made when it is wanted."""
    helper = threading.Thread(target=prepare if current().threads > 1 else None, daemon=True)
    helper.start()
    yield
    helper.join()


def note(message: str) -> None:
    current().on_note(message)


def checkpoint() -> None:
    job = current()
    while job.must_wait() and not job.cancelled.wait(0.05):
        pass
    if job.cancelled.is_set():
        raise CancelledError


def progress(doing: str, share: float | None = None) -> None:
    checkpoint()
    current().on_progress(doing, share)


def map_blocks[Shared, Block, Result](
    function: Callable[[Shared, Block], Result], shared: Shared, blocks: Sequence[Block], doing: str = ""
) -> Iterator[Result]:
    """Yield function(shared, block) for each block, in order, computing only a few blocks ahead.

    All three can be pickled, and the function changes nothing that it is given, so it can run anywhere.
    """
    cluster = current().cluster if len(blocks) > 1 else None
    results = cluster.map(function, shared, blocks) if cluster else _pooled(partial(function, shared), blocks)
    return _reported(results, len(blocks), doing)


def map_large[Shared, Block, Result](
    function: Callable[[Shared, Block], Result], shared: Shared, parts: Sequence[Block]
) -> Iterator[Result]:
    """As `map_blocks`, for parts that have blocks of their own, such as folds. On one machine they take turns."""
    cluster = current().cluster if len(parts) > 1 else None
    return _reported(
        cluster.map(function, shared, parts) if cluster else map(partial(function, shared), parts), len(parts)
    )


def map_here[Block, Result](
    function: Callable[[Block], Result], blocks: Sequence[Block], doing: str = ""
) -> list[Result]:
    """On this machine's threads: for blocks that write into shared arrays, or are not worth sending away."""
    return list(_reported(_pooled(function, blocks), len(blocks), doing))


def _reported[Result](results: Iterator[Result], count: int, doing: str = "") -> Iterator[Result]:
    for done in range(count):
        checkpoint()
        if doing:
            progress(doing, done / count)
        yield next(results)


def _pooled[Block, Result](function: Callable[[Block], Result], blocks: Sequence[Block]) -> Iterator[Result]:
    return map(function, blocks) if len(blocks) == 1 else map_ahead(function, blocks)


def map_ahead[Block, Result](function: Callable[[Block], Result], blocks: Iterable[Block]) -> Iterator[Result]:
    """This machine's threads prepare the next few results while the caller uses one."""
    job = current()
    if job.threads == 1:
        yield from map(function, blocks)
        return

    def run(block: Block) -> Result:
        with replace(job, threads=1, cluster=None).running():
            checkpoint()
            return function(block)

    pool = ThreadPoolExecutor(job.threads, thread_name_prefix="recsure")
    try:
        yield from in_order(lambda block: pool.submit(run, block), Future.result, blocks, 2 * job.threads)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def in_order[Block, Result](
    submit: Callable[[Block], Any], result: Callable[[Any], Result], blocks: Iterable[Block], most_ahead: int
) -> Iterator[Result]:
    ahead: deque[Any] = deque()
    for block in blocks:
        ahead.append(submit(block))
        if len(ahead) > most_ahead:
            yield result(ahead.popleft())
    while ahead:
        yield result(ahead.popleft())
