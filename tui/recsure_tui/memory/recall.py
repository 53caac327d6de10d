"""From a session to the stored files, and back. Only changes are written, so two apps do not undo each other's work."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import platformdirs

from recsure.errors import InputError
from recsure.settings import Settings
from recsure_tui.memory.store import GUESTS, OVERALL, PLACE, Fields, Store, name_for
from recsure_tui.session import Session
lazy from recsure import Ratings

MOST_RECENT = 10
FILE_SETTINGS = ("items", "users", "test")

type Guest = Mapping[str, float]


def lasting_name(data: str) -> str | None:
    """The name under which data can be opened again from anywhere. A pipe has none."""
    if data.startswith("sample:"):
        return data
    try:
        path = Path(data).expanduser().resolve()
        return str(path) if data != "-" and (path.is_file() or path.is_dir()) else None
    except OSError, ValueError, RuntimeError:
        return None


def over[S: Settings](kept: Mapping[str, Any] | None, given: S) -> S:
    """The given settings win. Those that were kept fill in the rest, unless they contradict them."""
    try:
        return given if "preset" in given.given else type(given)(**{**(kept or {}), **given.given})
    except InputError:
        return given


def _stored(settings: Settings) -> Fields:
    return {name: lasting_name(x) or x if name in FILE_SETTINGS else x for name, x in settings.given.items()}


def _guest_name(ratings: Ratings, profile: str | None) -> str:
    """Read in another way, the same file has other items or another scale, and so another guest."""
    origin = ratings.origin
    return " ".join(filter(None, [ratings.feedback, "swapped" * origin.is_swapped, origin.options.member, profile]))


class Memory:
    def __init__(self, on_note: Callable[[str], None]) -> None:
        self._folder, self._on_note, self._told = platformdirs.user_state_path("recsure"), on_note, set[str]()
        self._overall = Store(self._folder / "app.json", OVERALL, self._note)
        self._data: str | None = None
        self._place: Fields = {}
        self._guest: Guest = {}

    def _note(self, message: str) -> None:
        if message not in self._told:
            self._told.add(message)
            self._on_note(message)

    def _places(self, data: str) -> Store:
        return Store(self._folder / f"{name_for(data)}.json", PLACE, self._note)

    def _guests(self, data: str) -> Store:
        return Store(self._folder / f"{name_for(data)}.guests.json", GUESTS, self._note, durable=True)

    def theme(self) -> str | None:
        return self._overall.read().get("theme")

    def keep_theme(self, theme: str) -> None:
        self._overall.update(lambda _: {"theme": theme})

    def recent(self) -> list[str]:
        """The latest first, less those that are gone."""
        return [data for data in self._overall.read().get("recent") or () if lasting_name(data)]

    def place(self, data: str) -> Fields:
        """Where the user was in this data, and with which settings."""
        return self._places(name).read() if (name := lasting_name(data)) else {}

    def guest(self, data: str, ratings: Ratings, profile: str | None, imported: Guest) -> dict[str, float]:
        """The ratings from the profile, as changed in the app. Those that this reading has no place for stay stored."""
        guests = self._guests(name).read().get("guests", {}) if (name := lasting_name(data)) else {}
        guest = {}
        for item, rating in {**imported, **guests.get(_guest_name(ratings, profile), {})}.items():
            try:
                ratings.items.number(item)
                guest[item] = ratings.scale.checked(rating)
            except InputError:
                continue
        return guest

    def begin(self, data: str, guest: Guest) -> None:
        """From now on, this data is open, with this guest."""
        name, self._guest = lasting_name(data), guest
        if name != self._data:
            self._data, self._place = name, {}
            if name and not name.startswith("sample:"):
                self._overall.update(
                    lambda kept: {"recent": list(dict.fromkeys([name, *(kept.get("recent") or ())]))[:MOST_RECENT]}
                )

    def keep_place(self, session: Session, screen: str) -> None:
        place = {
            "data": self._data,
            **{name: _stored(getattr(session, name)) for name in ("reading", "knn", "protocol")},
            **{name: (spec := getattr(session, name)) and str(spec) for name in ("ranker", "versus")},
            **{name: getattr(session, name) for name in ("line_up", "user", "is_guest", "profile")},
            "screen": screen,
        }
        changes = {name: value for name, value in place.items() if self._place.get(name, ...) != value}
        if self._data and changes:
            self._place = place
            self._places(self._data).update(lambda _: changes)

    def keep_guest(self, session: Session) -> bool:
        """Whether the guest is safe on disk. A removal is stored as null, which hides a profile's rating too."""
        guest, before = session.guest, self._guest
        if not (self._data and session.ratings):
            return False
        if guest is before:
            return True
        name = _guest_name(session.ratings, session.profile)
        changes = {item: guest.get(item) for item in (*before, *guest) if guest.get(item) != before.get(item)}

        def merged(kept: Fields) -> Fields:
            guests = kept.get("guests", {})
            own = {item: x for item, x in (guests.get(name, {}) | changes).items() if x is not None or session.profile}
            return {"data": self._data, "guests": guests | {name: own}}

        if self._guests(self._data).update(merged) is not None:
            self._guest = guest
        return self._guest is guest
