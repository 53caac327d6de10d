"""Opening data: reading it in a worker, asking what cannot be guessed, and coming back to where the user was."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

from textual.app import App

import recsure
from recsure import ReadOptions
from recsure.errors import AmbiguousInputError, EventWordsError, InputError, describe
from recsure.evaluation import Protocol
from recsure.models import KnnSettings
from recsure.reporting.text import clean, fit
from recsure_tui.memory.recall import Memory, lasting_name, over
from recsure_tui.screens.dialogs import Choice, unless_guest_objects
from recsure_tui.screens.form import Form
from recsure_tui.screens.meanings import Meanings
from recsure_tui.session import Session, as_options
from recsure_tui.startup import put_off_unused_imports
from recsure_tui.tasks import Tasks, in_words
lazy from recsure import Ratings
lazy from recsure.models import Spec

type Values = dict[str, Any]  # for the session

OF_ONE_WAY = ("reading", "ratings", "fitted", "user", "profile", "told")  # what a swap puts aside


@dataclass(frozen=True)
class Wish:
    data: str
    reading: ReadOptions
    profile: str | None
    kept: Values  # what is remembered of data that is not open yet
    typed: tuple[ReadOptions, str | None] | None = None  # the reading and profile, if the memory added to them


class Opener:
    """`on_opened` gets the screen that was in view when the data was last open, if that is known."""

    def __init__(
        self, app: App[Any], session: Session, memory: Memory | None, on_opened: Callable[[str | None], None]
    ) -> None:
        self._app, self._session, self._memory, self._on_opened = app, session, memory, on_opened
        self._notes: list[str] = []  # about the file that is being read
        self._piped = cache(lambda: recsure.read_standard_input())  # a pipe can be read only once
        self.tasks = Tasks(app, session.job, self._show_progress, self._notes.append)

    def _show_progress(self) -> None:
        self._session.change(doing=self.tasks.progress.get("read", ""))

    def _unless_guest_is_lost(self, then: Callable[[], None]) -> None:
        unless_guest_objects(self._app, self._session, then)

    def open(self, data: str, reading: ReadOptions, profile: str | None = None) -> None:
        """As it was last time, but for what is given here."""
        kept = self._memory.place(data) if self._memory else {}
        wish = Wish(data, over(kept.get("reading"), reading), profile or kept.get("profile"), kept)
        if (wish.reading, wish.profile) != (reading, profile):
            wish = replace(wish, typed=(reading, profile))
        self._unless_guest_is_lost(partial(self._read, wish))

    def reopen(self, data: str, reading: ReadOptions) -> None:
        self._unless_guest_is_lost(partial(self._read, Wish(data, reading, self._session.profile, {}, (reading, None))))

    def swap(self) -> None:
        """The other way round is kept, so that swapping back costs nothing."""
        session = self._session
        if session.ratings and session.ratings.origin.swap:
            wish = Wish(session.data, session.reading.changed(**session.ratings.origin.swap), None, {})
            self._unless_guest_is_lost(partial(self._read, wish, is_swap=True))

    def open_profile(self, profile: str | None) -> None:
        def show(values: Values) -> None:
            self._apply(session.data, values | {"is_guest": True})

        session = self._session
        if session.ratings is not None:
            work = partial(self._guest, session.data, session.ratings, profile)
            self._unless_guest_is_lost(lambda: self.tasks.start("read", work, show, lambda e: self._say(in_words(e))))

    def _read(self, wish: Wish, is_swap: bool = False) -> None:
        """What is open stays so until the new ratings have arrived."""
        known = self._session.other_way if is_swap else {}

        def read() -> Values:
            put_off_unused_imports()
            data = self._piped() if wish.data == "-" else wish.data
            values = known or {"reading": wish.reading, "fitted": (), "told": set(), "profile": wish.profile}
            ratings = known["ratings"] if known else recsure.load(data, **wish.reading.given)
            specs = {name: self._spec(wish.kept.get(name)) for name in ("ranker", "versus") if wish.kept}
            return values | {"data": wish.data, "ratings": ratings} | specs | self._first_guest(wish, ratings, values)

        self.tasks.start("read", read, partial(self._opened, wish, is_swap), partial(self._ask, wish))

    def _spec(self, text: str | None) -> Spec | None:
        try:
            return Spec.parse(text) if text else None
        except InputError:
            return None

    def _first_guest(self, wish: Wish, ratings: Ratings, values: Values) -> Values:
        """Only a profile that was asked for just now has to open."""
        try:
            return self._guest(wish.data, ratings, values["profile"])
        except InputError as error:
            if wish.profile and (wish.typed is None or wish.typed[1]):
                raise
            self._notes.append(f"The guest's file was not opened again: {error}")
            return self._guest(wish.data, ratings, None)

    def _guest(self, data: str, ratings: Ratings, profile: str | None) -> Values:
        imported = recsure.load_profile(profile, ratings) if profile else {}
        profile = profile and (lasting_name(profile) or profile)
        guest = self._memory.guest(data, ratings, profile, imported) if self._memory else imported
        return {"profile": profile, "guest": guest, "guest_file": (profile or "", imported)}

    def _opened(self, wish: Wish, is_swap: bool, values: Values) -> None:
        session, kept, is_first = self._session, wish.kept, self._session.ratings is None
        values = {"user": None if is_swap else session.user, "is_guest": False} | values
        values["other_way"] = {name: getattr(session, name) for name in OF_ONE_WAY} if is_swap else {}
        if wish.data != session.data and not is_first:
            protocol = session.protocol.changed(test=None, relevant=None, anti_relevant=None)
            values |= {"protocol": protocol, "line_up": None, "user": None}
        if kept:
            knn, protocol = (session.knn, session.protocol) if is_first else (KnnSettings(), Protocol())
            values |= {"knn": over(kept.get("knn"), knn), "protocol": over(kept.get("protocol"), protocol)}
            values |= {"user": kept.get("user"), "is_guest": bool(kept.get("is_guest"))}
            values["line_up"] = None if kept.get("line_up") is None else tuple(kept["line_up"])
            typed = as_options(wish.typed[0] if wish.typed else wish.reading, knn, protocol)
            if added := [x for x in as_options(wish.reading, values["knn"], values["protocol"]) if x not in typed]:
                self._notes.append(f"As last time: {' '.join(added)}. To start without, give --fresh")
        has_profile = bool(is_first and session.profile)
        values["is_guest"] |= has_profile
        self._on_opened(None)
        self._apply(wish.data, values | {"doing": ""})
        if screen := None if has_profile else kept.get("screen"):
            self._on_opened(screen)

    def _apply(self, data: str, values: Values) -> None:
        if self._memory:
            self._memory.begin(data, values["guest"])
        self._session.change(**values)
        assert self._session.ratings is not None
        for note in self._notes:  # the tabs name the file already, and a key does what the option would
            note = note.removeprefix(f"{self._session.ratings.origin.facts['file']}: ")
            self._say(in_words(re.sub("give (--columns|`columns=`)", "x swaps users and items", note)))
        self._notes.clear()

    def _say(self, message: str) -> None:
        self._app.notify(clean(message), markup=False, timeout=8)

    def _ask(self, wish: Wish, error: Exception) -> None:
        """Offer the readings of an ambiguous file. Any other fault in the first file ends the app."""

        def give_up() -> None:
            if self._session.ratings is None:
                self._app.exit(describe(error), 2)

        def read_with(options: Values | None) -> None:
            if options:
                self._read(replace(wish, reading=wish.reading.changed(**options)))
            elif options is None:
                give_up()
            else:
                form = Form.of("Reading options", wish.reading)
                self._app.push_screen(form, lambda new: self._read(replace(wish, reading=new)) if new else give_up())

        self._notes.clear()
        if wish.typed and wish.typed[0] != wish.reading:
            self._notes.append(f"It could not be read as last time: {describe(error)}")
            self._read(replace(wish, reading=wish.typed[0]))
            return
        self._session.change(doing="")
        if isinstance(error, EventWordsError):
            self._app.push_screen(Meanings(error.words), read_with)
        elif isinstance(error, AmbiguousInputError) or self._session.ratings is not None:
            choices = {words: dict(options) for words, options in getattr(error, "choices", {}).items()}
            rows = getattr(error, "preview", ())
            preview = "\n".join(" ".join(fit(clean(cell), 11) for cell in row[:6]) for row in rows)
            text = in_words(str(error).replace("give this file as `profile=`", "press P on Explore to open this file"))
            text = re.sub(r"\. Give .*", ".", text) if choices else text  # the choices say it
            choices["Set the reading options…"] = {}
            self._app.push_screen(
                Choice("How should this be read?", text or describe(error), choices, preview), read_with
            )
        else:
            give_up()
