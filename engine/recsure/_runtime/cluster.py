"""The same blocks on a Dask cluster. Needs the `cluster` extra."""

import io
import pickle
import time
import uuid
import weakref
from collections import OrderedDict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
lazy import cloudpickle
lazy from distributed import KilledWorker
lazy from distributed.client import FutureCancelledError

from recsure._runtime import work
from recsure._runtime.arrays import Array
from recsure.errors import InputError

LARGE = 2**16  # bytes: from here an array travels apart from the object that holds it, and only once
CONNECT_SECONDS = 3
PATIENCE_SECONDS = 20  # for a lost worker to come back, when there is no other


class Cluster:
    """A connection to a scheduler, for `Job(cluster=…)`. Workers run what they are sent: use a trusted network."""

    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise InputError("a cluster needs Dask: install recsure with its extra, [cluster]") from None
        self.address, self.bytes_sent = address, 0
        try:
            self._client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"no Dask scheduler answers at {address} ({error}). Check the address") from None
        self._sent: dict[int, Any] = {}
        if not self._client.nthreads():
            self.close()
            raise InputError(f"the scheduler at {address} has no workers. Start some with: dask worker {address}")

    def close(self) -> None:
        self._client.close()

    def map(self, function: Callable[[Any, Any], Any], shared: Any, blocks: Sequence[Any]) -> Iterator[Any]:
        skeleton, arrays = _taken_apart((function, shared))
        parts = self._scatter(skeleton), [self._once(array) for array in arrays]
        submit = partial(self._client.submit, _run, uuid.uuid4().hex, *parts, pure=False)
        ahead = 3 * sum(self._client.nthreads().values())
        return work.in_order(lambda block: submit(_Opaque(block)), self._result, blocks, ahead)

    def _scatter(self, data: Any) -> Any:
        return self._client.scatter([data], broadcast=True, hash=False)[0]

    def _once(self, array: Array) -> Any:
        """The cluster keeps an array for as long as this process does."""
        if id(array) not in self._sent:
            self._sent[id(array)] = self._scatter(array)
            self.bytes_sent += array.nbytes
            weakref.finalize(array, self._sent.pop, id(array), None).atexit = False
        return self._sent[id(array)]

    def _result(self, future: Any) -> Any:
        last_seen = time.monotonic()
        try:
            while time.monotonic() < last_seen + PATIENCE_SECONDS:
                work.checkpoint()
                try:
                    result, notes = future.result(timeout=0.25)
                except TimeoutError:
                    last_seen = time.monotonic() if self._client.nthreads() else last_seen
                    continue
                for note in notes:
                    work.note(note)
                return result
        except (KilledWorker, FutureCancelledError, OSError) as error:
            raise InputError(f"the cluster at {self.address} lost the work: {error}") from None
        raise InputError(f"the cluster at {self.address} has no workers left")


class _Opaque:
    """Keeps Dask from searching a block for futures."""

    def __init__(self, block: Any) -> None:
        self.block = block


def _taken_apart(value: Any) -> tuple[bytes, list[Array]]:
    arrays: dict[int, tuple[int, Array]] = {}

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def persistent_id(self, each: Any) -> tuple[int, bool] | None:
            if isinstance(each, np.ndarray) and each.nbytes >= LARGE:
                return arrays.setdefault(id(each), (len(arrays), each))[0], each.flags.writeable
            return None

    Pickler(skeleton := io.BytesIO()).dump(value)
    return skeleton.getvalue(), [array for _, array in arrays.values()]


_assembled: OrderedDict[str, Any] = OrderedDict()  # on a worker: the latest shared inputs, with what they have cached


def _run(key: str, skeleton: bytes, arrays: Sequence[Array], opaque: _Opaque) -> tuple[Any, list[str]]:
    class Unpickler(pickle.Unpickler):
        def persistent_load(self, place: tuple[int, bool]) -> Array:
            array = np.require(arrays[place[0]], requirements=("A", "W") if place[1] else ("A",)).view()
            array.flags.writeable = place[1]  # to Numba this is another type
            return array

    function, shared = _assembled[key] = _assembled.get(key) or Unpickler(io.BytesIO(skeleton)).load()
    while len(_assembled) > 2:
        _assembled.popitem(last=False)
    notes: list[str] = []
    with work.Job(threads=1, on_note=notes.append).running():
        return function(shared, opaque.block), notes
