"""The same blocks on a Dask cluster. Needs the `cluster` extra.

Inputs go to the workers as tasks, never by `scatter`. The scheduler keeps a task for as long as it is needed, so it
can hand an input out again when the workers that held it are lost. Scattered data would be gone with them.
"""

import asyncio
import io
import itertools
import pickle
import time
import weakref
from collections.abc import Callable, Iterator, Sequence
from concurrent import futures
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
lazy import cloudpickle
lazy import dask.config
lazy from distributed import KilledWorker

from recsure._runtime import work
from recsure._runtime.arrays import Array
from recsure.errors import InputError

LARGE = 2**16  # bytes: from here an array travels apart from the object that holds it, and only once
CONNECT_SECONDS = 3
PATIENCE_SECONDS = 20  # for a lost worker to come back, when there is no other
STALL_SECONDS = 3  # for which an input may stay lost before the scheduler is asked for it again


class Cluster:
    """A connection to a scheduler, for `Job(cluster=…)`. Workers run what they are sent: use a trusted network."""

    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise InputError("a cluster needs Dask: install recsure with its extra, [cluster]") from None
        self.address, self.bytes_sent = address, 0
        try:
            with dask.config.set({"distributed.admin.low-level-log-length": 0}):  # the log would keep arrays alive
                self._client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"no Dask scheduler answers at {address} ({error}). Check the address") from None
        self._sent: dict[int, Any] = {}
        if not self._threads():
            self.close()
            raise InputError(f"the scheduler at {address} has no workers. Start some with: dask worker {address}")

    def close(self) -> None:
        self._client.close()

    def map(self, function: Callable[[Any, Any], Any], shared: Any, blocks: Sequence[Any]) -> Iterator[Any]:
        skeleton, arrays = _taken_apart((function, shared))
        parcel, sent = self._submit(_Parcel, skeleton), [self._once(array) for array in arrays]
        turns = itertools.count()

        def submit(block: Any) -> Any:
            # Left to itself, Dask would keep short blocks on the one worker that has their inputs.
            threads = self._threads()
            preferred = [threads[next(turns) % len(threads)]] if threads else None
            placement = {"workers": preferred, "allow_other_workers": bool(preferred)}
            return self._submit(_run, parcel, sent, cloudpickle.dumps(block), **placement)

        result = partial(self._result, inputs=[parcel, *sent])
        return work.in_order(submit, result, blocks, 3 * max(len(self._threads()), 1))

    def _threads(self) -> list[str]:
        """A worker's address for each thread that the cluster has now: all first threads, then all second ones."""
        with self._reaching_scheduler():
            counts = self._client.nthreads()
        return [worker for _, worker in sorted((n, worker) for worker in counts for n in range(counts[worker]))]

    def _submit(self, function: Callable[..., Any], *arguments: Any, **placement: Any) -> Any:
        no_warning = {"distributed.admin.large-graph-warning-threshold": "1 PB"}  # it would advise `scatter`
        with self._reaching_scheduler(), dask.config.set(no_warning):
            return self._client.submit(function, *arguments, pure=False, **placement)

    def _once(self, array: Array) -> Any:
        """The cluster keeps an array for as long as this process does."""
        if id(array) not in self._sent or self._sent[id(array)].status in ("cancelled", "error"):
            self._sent[id(array)] = self._submit(np.asanyarray, array)
            self.bytes_sent += array.nbytes
            weakref.finalize(array, self._sent.pop, id(array), None).atexit = False
        return self._sent[id(array)]

    def _result(self, task: Any, inputs: Sequence[Any]) -> Any:
        # A timeout on the task itself would break off the transfer of its result, and start it again for ever.
        arrival = asyncio.run_coroutine_threadsafe(
            self._client.gather(task, asynchronous=True), self._client.loop.asyncio_loop
        )
        try:
            self._wait_for(arrival, inputs)
        except BaseException:
            task.release()  # this ends the arrival too. Cancelling that would make Dask print a traceback
            raise
        try:
            result, notes = arrival.result()
        except Exception as error:
            if task.status == "error" and not isinstance(error, KilledWorker):
                raise  # the block's own error, as it would be on this machine
            raise InputError(f"the cluster at {self.address} lost the work: {error}") from None
        for note in notes:
            work.note(note)
        return result

    def _wait_for(self, arrival: futures.Future[Any], inputs: Sequence[Any]) -> None:
        last_seen = last_whole = time.monotonic()
        stall = STALL_SECONDS
        while not (futures.wait([arrival], timeout=0.25).done or arrival.cancelled()):
            work.checkpoint()
            if self._threads():
                last_seen = time.monotonic()
            elif time.monotonic() > last_seen + PATIENCE_SECONDS:
                raise InputError(f"the cluster at {self.address} has no workers left")
            if not (lost := [each.key for each in inputs if each.status == "lost"]):
                last_whole = time.monotonic()
            elif time.monotonic() > last_whole + stall:
                self._order_again(lost)
                stall *= 4  # a large input may only be slow to arrive

    def _order_again(self, keys: list[str]) -> None:
        """A worker that was fetching an input from one that died can drop the order to make it, and tell nobody.

        `Client.retry` would also mark the inputs as pending, and so hide that they are still lost.
        """
        with self._reaching_scheduler():
            self._client.sync(self._client.scheduler.retry, keys=keys)

    @contextmanager
    def _reaching_scheduler(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if self._client.status == "running" and not isinstance(error, OSError):
                raise
            raise InputError(f"the connection to the scheduler at {self.address} is lost") from None


def _taken_apart(value: Any) -> tuple[bytes, list[Array]]:
    """The value pickled without its large arrays, and those arrays."""
    arrays: dict[int, tuple[int, Array]] = {}

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def persistent_id(self, each: Any) -> tuple[int, bool] | None:
            if isinstance(each, np.ndarray) and each.nbytes >= LARGE:
                return arrays.setdefault(id(each), (len(arrays), each))[0], each.flags.writeable
            return None

    Pickler(skeleton := io.BytesIO()).dump(value)
    return skeleton.getvalue(), [array for _, array in arrays.values()]


class _Parcel:
    """What the blocks of one `map` share. Each worker opens its copy once, and Dask drops it when the map is over."""

    def __init__(self, skeleton: bytes) -> None:
        self._skeleton = skeleton
        self._contents: Any = None

    def __reduce__(self) -> tuple[Any, ...]:
        return _Parcel, (self._skeleton,)

    def open(self, arrays: Sequence[Array]) -> Any:
        """The value that was taken apart, with whatever earlier blocks have made it work out."""

        class Unpickler(pickle.Unpickler):
            def persistent_load(self, place: tuple[int, bool]) -> Array:
                array = np.require(arrays[place[0]], requirements=("A", "W") if place[1] else ("A",)).view()
                array.flags.writeable = place[1]  # to Numba this is another type
                return array

        if self._contents is None:
            self._contents = Unpickler(io.BytesIO(self._skeleton)).load()
        return self._contents


def _run(parcel: _Parcel, arrays: Sequence[Array], block: bytes) -> tuple[Any, list[str]]:
    function, shared = parcel.open(arrays)
    notes: list[str] = []
    with work.Job(threads=1, on_note=notes.append).running():
        return function(shared, pickle.loads(block)), notes
