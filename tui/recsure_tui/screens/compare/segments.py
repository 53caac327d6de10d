"""For whom each recommender works: the figures by segment of users or items, and for each user."""

from dataclasses import replace
from functools import partial

from textual import on
from textual.app import ComposeResult
from textual.containers import Horizontal
lazy from pandas import DataFrame

from recsure.reporting.text import count
from recsure_tui.screens.compare.columns import DECISION, EXPECTED, figure, fitted, short
from recsure_tui.screens.compare.request import Request
from recsure_tui.screens.exporting import ask_to_export
from recsure_tui.screens.page import Page
from recsure_tui.session import Session
from recsure_tui.widgets.menu import Menu
from recsure_tui.widgets.panel import FAINT, FAIR, Line
from recsure_tui.widgets.prose import Prose
from recsure_tui.widgets.sheet import Column, Row, Sheet, column
from recsure_tui.widgets.table import Table
lazy from recsure import Ratings
lazy from recsure.evaluation import BUILT_IN, SMALL, Standings

EACH_USER = "each user"
FIGURES = ("ndcg", EXPECTED, "recall", "anti_relevant", "judged", "served", "mae")
CUTS = {
    "activity": "Fourths of the users, by how many training ratings they have.",
    "popularity": "head is the most rated items, which hold half of the ratings, and tail the rest.",
    EACH_USER: "A blank means that the user has no test rating of that kind. s sorts, and / finds a user.",
}


def _users(row: Row, width: int) -> Line:
    return [(f"{'small ' * row['small']}{count(row['users'])}", FAIR * row["small"])]


RECOMMENDER = Column("recommender", "recommender", 16, short, is_text=True)
OF_SEGMENTS = (
    Column("segment", "segment", 14, is_text=True),
    RECOMMENDER,
    column("users", 8, draw=_users, help="how many are scored. A small segment's figures are mostly chance."),
)
OF_USERS = (Column("user", "user", 12, is_text=True), RECOMMENDER, column("ratings", 7, help="how many in training."))


class SegmentsPage(Page):
    TAB = "Compare"
    ABOUT = (
        "An average can hide people for whom a recommender fails. Choose how to cut the users or items above. For a "
        "segment of items the lists stay whole, and only its test ratings count. Attributes, such as gender or genre, "
        "come from the files beside the ratings.\n"
        "★ is the best in its segment, and * differs from the yardstick by more than chance. Esc goes back."
    )

    def __init__(self, session: Session, request: Request, empty: set[str]) -> None:
        super().__init__(session)
        self._request, self._figures = request, [figure(key) for key in FIGURES if key not in empty]
        self._cuts = Menu("For whom", "by", "cuts")
        self._words = Prose("", "about-cut")
        self.table = Table("", OF_SEGMENTS, "_place", "segments", ["_name", "recommender"])

    def body(self) -> ComposeResult:
        yield Horizontal(self._cuts, self._words, id="choosing")
        yield self.table

    def start(self, ratings: Ratings) -> None:
        request = self._request

        def work() -> tuple[Standings, Sheet]:
            standings = request.with_attributes()
            return standings, self._cuts.prepared(DataFrame({"by": [*BUILT_IN, EACH_USER, *standings.attributes]}))

        def ready(found: tuple[Standings, Sheet]) -> None:
            self._request = replace(request, standings=found[0])
            self._cuts.show(found[1])

        self.set_status((f"In the top {request.standings.cutoffs[0]}. Esc goes back.", ""))
        self.tasks.start("cuts", work, ready)

    @on(Table.Moved, "#cuts")
    def _cut(self) -> None:
        by, standings = self._cuts.selected, self._request.standings
        if by is None:
            return

        def work() -> tuple[Sheet, list[tuple[str, str]]]:
            frame = _together(standings.of_users(), "user") if by == EACH_USER else _by_segment(standings, by)
            named = frame.assign(_place=range(len(frame)), _name=frame["user" if by == EACH_USER else "segment"])
            return self.table.prepared(named), _in_words(frame, by)

        def show(found: tuple[Sheet, list[tuple[str, str]]]) -> None:
            is_of_users = by == EACH_USER
            self._request = replace(
                self._request, segment=None if is_of_users else by, view="users" if is_of_users else "summary"
            )
            columns = [*(OF_USERS if is_of_users else OF_SEGMENTS), DECISION, *self._figures]
            self.table.restyle(list(fitted(each for each in columns if each.key in found[0])))
            self.table.show(found[0], by.capitalize() if is_of_users else f"By {by}")
            self._words.show(*found[1])

        self._words.show(("Working it out…", FAINT))
        self.tasks.start("segments", work, show)

    @on(Table.Followed, "#cuts")
    def _to_rows(self) -> None:
        self.set_focus(self.table)

    def can_search(self, table: Table) -> bool:
        return table is self.table

    def action_export(self) -> None:
        report = partial(self._request.report, self.session.command_line(self.command()))
        ask_to_export(self, self.session, self.tasks, self.table, report)

    def go_back(self) -> None:
        if self.is_active:
            self.dismiss()

    def command(self) -> list[str]:
        return self._request.command()


def _together(table: DataFrame, key: str) -> DataFrame:
    """The recommenders side by side for each value of the key, in the order in which those first appear."""
    return table.iloc[table[key].factorize()[0].argsort(kind="stable")].reset_index(drop=True)


def _by_segment(standings: Standings, by: str) -> DataFrame:
    """With each segment's best among the rivals marked."""
    table = _together(standings.table(by), "segment")
    table.attrs = standings.for_report(table)
    rivals = table[table.recommender.isin([each.candidate.name for each in standings.results if each.is_rival])]
    ends = {"ndcg": "max", EXPECTED: "min"}
    best = {
        key: rivals.index[rivals[key] == rivals.groupby("segment")[key].transform(end)] for key, end in ends.items()
    }
    flattered = [each.candidate.name for each in standings.results if each.is_flattered]
    return table.assign(
        _best=[{key for key in best if row in best[key]} for row in table.index],
        _is_flattered=table.recommender.isin(flattered),
    )


def _in_words(frame: DataFrame, by: str) -> list[tuple[str, str]]:
    words = [(CUTS[by], "")] if by in CUTS else []
    if by == EACH_USER:
        return words
    won = frame[["ndcg" in best for best in frame._best]].drop_duplicates("segment")
    wins = [f"{short(name)} in {times}" for name, times in won.recommender.value_counts().items()]
    if wins:
        words.insert(0, (f"Finds the most, of {len(won)} segments: {', '.join(wins)}.", "bold"))
    if frame.small.any():
        words.append((f"A small segment has under {SMALL} users, so its figures are mostly chance.", ""))
    return [*words, (f"★ best in its segment. * surely differs from {short(str(frame.against.iloc[0]))}.", FAINT)]
