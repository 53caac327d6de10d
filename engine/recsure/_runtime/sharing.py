"""Costly objects that several users of one owner can share."""

from collections.abc import Callable, Hashable
from threading import RLock
from typing import Any
from weakref import WeakValueDictionary


class Shared:
    """Objects by key. Each is built once, and lives for as long as someone uses it. A pickled copy starts empty."""

    def __init__(self) -> None:
        self._in_use: WeakValueDictionary[Hashable, Any] = WeakValueDictionary()
        self._lock = RLock()

    def find(self, key: Hashable) -> Any:
        """The object if someone is using it, or else None."""
        return self._in_use.get(key)

    def get[T](self, key: Hashable, build: Callable[[], T]) -> T:
        if (found := self.find(key)) is not None:
            return found
        built = build()  # outside the lock: a paused job must not hold up another
        with self._lock:
            return self._in_use.setdefault(key, built)

    def __reduce__(self) -> tuple[Any, ...]:
        return Shared, ()
