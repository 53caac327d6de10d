"""Explore: users, their neighbours, and recommendations with a prediction and how far to trust it."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

from textual.binding import Binding

from recsure.evaluation import Protocol
from recsure_tui.screens.dialogs import unless_guest_objects
from recsure_tui.screens.explore import forms
from recsure_tui.screens.explore.browsing import Browsing
from recsure_tui.screens.explore.guest import Changes, in_stars
from recsure_tui.screens.exporting import Export, ask_to_export
from recsure_tui.screens.guidance import Key
from recsure_tui.session import Session, as_options
from recsure_tui.widgets.sheet import Row
from recsure_tui.widgets.table import Table
lazy from recsure.data import history

GUEST_ACTIONS = ("stars", "like", "dislike", "rate", "tick", "undo", "forget", "leave")
OF_RATINGS = ("stars", "like", "dislike", "rate")
FIRST_KEYS = ("rate", "like", "dislike", "tick", "undo", "try it", "leave")
PROFILE_ENDINGS = (".csv", ".json", ".parquet", ".xlsx")  # what `--profile` reads back


class Explore(Browsing):
    ABOUT = (
        "Pick a user on the left. Their neighbours are the people who rate most like them, and what those rated is "
        "recommended. Why names the user's own items that led to the selected one. The bar says how far to trust a "
        "row: at first the reliability, and soon the chance of a dislike, which is learned from held-out ratings. "
        "Search in the recommendations to ask about any item. Enter opens an item or a neighbour, and Esc comes back.\n"
        "The status line tests the model on data that was held out. MAE is the mean error of its predictions, next to "
        "that of plain user and item averages; coverage is the share that it can predict at all. On clicks, nDCG@10 "
        "says how well the first ten items match what was held out, from 0 to 1."
    )
    BINDINGS = [
        Binding("plus", "like", "like", key_display="+", tooltip="As the guest, give the best rating"),
        Binding("plus", "tick", "tick", key_display="+", tooltip="As the guest, tick the item, or clear its tick"),
        Binding("minus", "dislike", "dislike", key_display="-", tooltip="As the guest, give the worst rating"),
        Binding("r", "rate", "rating", show=False, tooltip="As the guest, type a rating, or remove one"),
        Binding("u", "undo", "undo", tooltip="Undo the guest's last change"),
        Binding("X", "forget", "start again", show=False, tooltip="Remove all the guest's ratings"),
        Binding("t", "guest", "try it", tooltip="Be a guest who rates items"),
        Binding("t", "leave", "leave", tooltip="Stop being the guest, whose ratings are kept"),
        Binding("T", "copy", "copy user", show=False, tooltip="Be a guest, starting from this user's ratings"),
        Binding("P", "profile", "profile", show=False, tooltip="Be a guest, from a file such as a Letterboxd export"),
    ]

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._changes = Changes(session)

    def clear(self) -> None:
        super().clear()
        self._changes = Changes(self.session)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in GUEST_ACTIONS:
            return self.session.is_guest and action not in (OF_RATINGS if self.has_clicks else ("tick",))
        return super().check_action(action, parameters) and not (action in ("copy", "guest") and self.session.is_guest)

    def described_keys(self) -> list[Key]:
        return sorted(super().described_keys(), key=lambda key: key.binding.description not in FIRST_KEYS)

    def _be_guest(self, is_guest: bool) -> None:
        self.search(self.panels.recommended, "")
        self.session.change(is_guest=is_guest)

    def action_guest(self) -> None:
        if self.session.ratings is not None:
            self._be_guest(True)
            self.set_focus(self.offers)

    def action_leave(self) -> None:
        self._be_guest(False)

    def action_copy(self) -> None:
        def copy(ratings: dict[str, float]) -> None:
            self._changes.replace_all(ratings)
            self._be_guest(True)

        if (view := self.panels.view) and self.session.ratings:
            rated = history(self.session.ratings, view.profile).set_index("item").rating.to_dict()
            unless_guest_objects(self.app, self.session, partial(copy, rated), is_replaced=True)

    def action_profile(self) -> None:
        self._changes = Changes(self.session)
        self.ask(forms.profile_form(self.session.profile), lambda path: self.session.open_profile(path or None))

    @property
    def _item(self) -> Row | None:
        """The item that a rating is meant for."""
        if isinstance(self.focused, Table) and self.focused.key == "item":
            return self.focused.row
        return self.panels.lists[self.panels.side].row

    def _rate(self, change: Mapping[str, float | None]) -> None:
        self._rows = {"rated": self.panels.rated.selected}
        self._changes.make(change)
        if self.focused is self.offers:
            self.offers.action_move(1)
        if self.panels.recommended.arrangement.search:
            self.search(self.panels.recommended, "")

    def action_stars(self, stars: int) -> None:
        if (row := self._item) and self.session.ratings:
            self._rate({row["item"]: in_stars(stars, self.session.ratings.scale)})

    def action_tick(self) -> None:
        if row := self._item:
            self._rate({row["item"]: None if row["item"] in self.session.guest else 1})

    def action_like(self) -> None:
        self.action_stars(5)

    def action_dislike(self) -> None:
        if (row := self._item) and self.session.ratings:
            self._rate({row["item"]: self.session.ratings.scale.low})

    def action_rate(self) -> None:
        if (row := self._item) and self.session.ratings:
            form = forms.rating_form(row, self.session.guest.get(row["item"]), self.session.ratings.scale)
            self.ask(form, self._rate)

    def action_undo(self) -> None:
        if self._changes:
            item = self._changes.undo()
            if self.offers.sheet and self.offers.sheet.find("item", item) is not None:
                self.offers.select(item)

    def action_forget(self) -> None:
        self._changes.replace_all({})
        self.offers.action_end(False)

    def export(self) -> Export:
        view, panels = self.panels.view, self.panels
        if self.focused is panels.why and view and view.item.item is not None:
            pipeline = view.ask.sides[view.item.side].pipeline
            rows = partial(pipeline.explain, view.profile, view.item.item, self._explained_by)
            return Export(panels.why.title, "why", rows)
        if self.focused is panels.rated and self.session.is_guest and not panels.rated.arrangement.search:
            return self._guest_export()
        return super().export()

    @property
    def _explained_by(self) -> str:
        story = self.panels.view and self.panels.view.item.story
        return "items" if story and story.has_account else "neighbours"

    def _guest_export(self, then_command: bool = False) -> Export:
        guest, ratings = self.session.guest, self.session.ratings
        assert ratings is not None

        def saved(path: Path) -> None:
            if path.suffix.lower() in PROFILE_ENDINGS:
                self.session.guest_file = str(path), guest
                if then_command and self.is_active:
                    self.action_command()

        title = "the guest's ratings" + ", for the command to read" * then_command
        return Export(title, "rated", lambda: history(ratings, ratings.profile(guest)), saved)

    def action_command(self) -> None:
        if self.session.is_guest and not self.session.saved_guest:
            ask_to_export(self, self.session, self.tasks, self._guest_export(then_command=True))
        else:
            super().action_command()

    def command(self) -> list[str]:
        session, view = self.session, self.panels.view
        who = f"--profile={session.saved_guest}" if session.is_guest else f"--user={self.users.selected}"
        is_other = self.panels.side == 1 and self.focused in (self.panels.other, self.panels.why)
        spec = session.versus if is_other else session.ranker
        ranker, unordered = ["-r", str(spec)] if spec else [], as_options(session.knn.without_order())
        if self.focused is self.panels.why and view and view.item.item is not None:
            return ["explain", who, f"--item={view.item.item}", f"--view={self._explained_by}", *unordered, *ranker]
        if self.focused is self.panels.neighbours and not session.is_guest:
            return ["neighbours", who, *unordered]
        thresholds = Protocol(relevant=session.protocol.relevant, anti_relevant=session.protocol.anti_relevant)
        return ["recommend", who, *as_options(session.knn, thresholds), *ranker, "--calibrated"]
