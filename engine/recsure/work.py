"""Blocks of work on an Executor, with progress and cancellation."""

import logging
import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, TypeVar

from recsure.errors import CancelledError, InputError

Shared = TypeVar("Shared")
Block = TypeVar("Block")
Result = TypeVar("Result")

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass(frozen=True)
class Job:
    """How engine calls run inside `with job.running():`, and where their progress and notes go.

    `on_progress` gets what is being done and the share that is finished, or None if that is unknown.
    """

    threads: int = CORES
    on_progress: Callable[[str, float | None], None] = lambda doing, share: None
    on_note: Callable[[str], object] = logging.getLogger("recsure").warning
    cancelled: threading.Event = field(default_factory=threading.Event)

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


def note(message: str) -> None:
    current().on_note(message)


def checkpoint() -> None:
    if current().cancelled.is_set():
        raise CancelledError


def progress(doing: str, share: float | None = None) -> None:
    checkpoint()
    current().on_progress(doing, share)


def map_blocks(
    function: Callable[[Shared, Block], Result], shared: Shared, blocks: Sequence[Block], doing: str = ""
) -> Iterator[Result]:
    """Yield function(shared, block) for each block, in order, computing only a few blocks ahead."""
    job = current()
    results = _pooled(function, shared, blocks, job) if job.threads > 1 and len(blocks) > 1 else None
    for done, block in enumerate(blocks):
        checkpoint()
        if doing:
            job.on_progress(doing, done / len(blocks))
        yield next(results) if results else function(shared, block)


def each_in_place(function: Callable[[Block], None], blocks: Sequence[Block], doing: str = "") -> None:
    """For blocks that write into shared arrays."""
    deque(map_blocks(lambda _, block: function(block), None, blocks, doing), maxlen=0)


def one_thread(library: str) -> AbstractContextManager[Any]:
    """The threads of "blas" or "openmp" would spin against the pool's, and ignore the job's thread count."""
    return _native_pools(library).limit(limits=1)


@cache
def _native_pools(library: str) -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api=library)


def require_memory(size: float, what: str) -> None:
    """Refuse beforehand what would not fit."""
    from psutil import virtual_memory

    if size > (free := virtual_memory().available):
        raise InputError(
            f"{what} would need about {size / 2**30:,.1f} GiB of memory, and {free / 2**30:,.1f} GiB are free. "
            "Ask for less, or thin the data with --min-user-ratings and --min-item-ratings"
        )


def _pooled(
    function: Callable[[Shared, Block], Result], shared: Shared, blocks: Sequence[Block], job: Job
) -> Iterator[Result]:
    def run(block: Block) -> Result:
        with replace(job, threads=1).running():
            checkpoint()
            return function(shared, block)

    pool = ThreadPoolExecutor(job.threads, thread_name_prefix="recsure")
    ahead: deque[Future[Result]] = deque()
    try:
        for block in blocks:
            ahead.append(pool.submit(run, block))
            if len(ahead) > 2 * job.threads:
                yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
