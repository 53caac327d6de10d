"""The stored format: small JSON files that only their owner can read, and that are replaced whole."""

import hashlib
import json
import os
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

lazy from filelock import FileLock

from recsure.errors import InputError
from recsure.reporting.files import draft_in

VERSION = 1
LOCK_SECONDS = 2

type Fields = dict[str, Any]
type Check = Callable[[Any], bool]


def _of(*kinds: type) -> Check:
    return lambda value: value is None or type(value) in kinds


def _texts(value: Any) -> bool:
    return value is None or (isinstance(value, list) and all(isinstance(each, str) for each in value))


def _table(check: Check) -> Check:
    return lambda value: isinstance(value, dict) and all(map(check, value.values()))


_settings = _table(lambda value: not isinstance(value, dict))

# The fields of each kind of file. Any may be absent.
OVERALL = {"theme": _of(str), "recent": _texts}
PLACE = {
    **dict.fromkeys(("reading", "knn", "protocol"), _settings),
    **dict.fromkeys(("data", "screen", "user", "ranker", "versus", "profile"), _of(str)),
    "is_guest": _of(bool),
    "line_up": _texts,
}
GUESTS = {"data": _of(str), "guests": _table(_table(_of(int, float)))}


def name_for(data: str) -> str:
    """What the files about one data set are called."""
    return hashlib.sha256(os.fsencode(data)).hexdigest()[:20]


class Store:
    """One file. Faults are told to `on_note`, and never stop the app. A `durable` one also outlives a power cut."""

    def __init__(
        self, path: Path, checks: Mapping[str, Check], on_note: Callable[[str], None], durable: bool = False
    ) -> None:
        self._path, self._checks, self._on_note, self._is_durable = path, checks, on_note, durable

    def read(self) -> Fields:
        return (self.update(None) if self._path.exists() else None) or {}

    def update(self, change: Callable[[Fields], Fields] | None) -> Fields | None:
        """Merge in what `change` makes of the fields as they are now, which another app may have written.

        Returns the fields, or None if they could not be kept.
        """
        try:
            self._path.parent.mkdir(0o700, parents=True, exist_ok=True)
            with FileLock(self._path.with_name("lock"), LOCK_SECONDS, mode=0o600):
                fields = self._read()
                if change:
                    self._write(fields := fields | change(fields))
                return fields
        except (OSError, InputError) as error:
            self._on_note(f"The app cannot remember in {self._path}: {getattr(error, 'strerror', None) or error}")
            return None

    def _read(self) -> Fields:
        try:
            fields = json.loads(self._path.read_bytes())
        except FileNotFoundError:
            return {"version": VERSION}
        except ValueError, RecursionError:
            fields = None
        match fields:
            case {"version": int(version)} if version > VERSION:
                raise InputError("a later version of recsure wrote it, so it is left as it is")
            case {"version": 1} if all(check(fields[name]) for name, check in self._checks.items() if name in fields):
                return fields
        aside = self._path.rename(self._path.with_name(f"{self._path.name}.damaged-{time.time_ns()}"))
        self._on_note(f"A file of the app's memory was damaged, and is set aside as {aside}")
        return {"version": VERSION}

    def _write(self, fields: Fields) -> None:
        with draft_in(self._path.parent) as draft:
            with open(draft, "x", encoding="ascii", opener=lambda path, flags: os.open(path, flags, 0o600)) as out:
                out.write(json.dumps(fields, indent=1, default=str) + "\n")
                if self._is_durable:
                    out.flush()
                    os.fsync(out.fileno())
            draft.replace(self._path)
