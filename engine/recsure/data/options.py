"""The options that say how a file is to be read."""

import codecs
from typing import Any

from recsure.data.scale import Scale
from recsure.errors import InputError
from recsure.settings import Settings, choice, flag, listed, setting, text, whole

SEPARATOR_NAMES = {"::": "::", "tab": "\t", "semicolon": ";", "comma": ",", "bar": "|", "space": " "}
# The options that each option rules out.
EXCLUSIONS = {
    "counts": ("scale", "clicks", "likes", "dislikes"),
    "clicks": ("scale", "likes", "dislikes"),
    "likes": ("scale", "wide", "item_columns"),
    "dislikes": ("scale", "wide", "item_columns"),
    "adjacency": ("scale", "counts", "likes", "dislikes", "wide", "item_columns"),
}


def _columns(value: Any) -> tuple[str, ...]:
    names = tuple(map(str, listed(value)))
    if not 2 <= len(names) <= 4 or not all(names[:2]):
        raise ValueError
    return names


def _separator(value: Any) -> str:
    separator = {**SEPARATOR_NAMES, "\\t": "\t"}.get(value, str(value))
    if not separator or set(separator) & set('\r\n"'):
        raise ValueError
    return separator


def _encoding(value: Any) -> str:
    try:
        "".encode(value)
    except LookupError:
        raise ValueError from None
    return codecs.lookup(value).name


def _spans(value: Any) -> tuple[str, ...]:
    spans = tuple(map(str, listed(value)))
    for span in spans:
        first, _, last = span.partition("-")
        if not 1 <= int(first) <= int(last or first):
            raise ValueError
    return spans


def _values(value: Any) -> tuple[str, ...]:
    return tuple(map(str, listed(value)))


def _words(value: Any) -> tuple[str, ...]:
    if not (words := _values(value)) or not all(words):
        raise ValueError
    return words


class ReadOptions(Settings):
    items: str | None = text(None, "A file of item ids with titles, or attributes such as genres.", "FILE")
    users: str | None = text(None, "A file of user ids with attributes, such as age.", "FILE")
    columns: tuple[str, ...] | None = setting(
        None, "user,item,rating[,time]: header names, or positions from 1.", _columns, "user,item,rating[,time]"
    )
    sep: str | None = setting(None, "The separator, or its name (tab, space).", _separator, "a separator, such as ;")
    encoding: str | None = setting(None, "The text encoding.", _encoding, "an encoding, such as utf-8 or cp1251")
    scale: Scale | None = setting(
        None, "The rating scale, as 1:5 or -10:10.", Scale.parse, "MIN:MAX, such as 1:5", metavar="MIN:MAX"
    )
    missing: tuple[str, ...] | None = setting(None, "Values that mean 'not rated'.", _values, "text", metavar="VALUE")
    counts: bool = flag("The values are counts, such as plays or hours: turn them into ratings on 1–5.")
    clicks: bool = flag("Every row is one interaction, whatever its rating or event.")
    likes: tuple[str, ...] | None = setting(
        None, "The events that show a liking.", _words, "words, such as buy,save", metavar="A,B"
    )
    dislikes: tuple[str, ...] | None = setting(
        None, "The events that show a dislike.", _words, "words, such as return,skip", metavar="C,D"
    )
    adjacency: bool = flag("A line per user: the user, then their items.")
    wide: bool = flag("A row per user and a column per item.")
    item_columns: tuple[str, ...] | None = setting(
        None, "Which columns of a wide sheet are items, as 2-401.", _spans, "positions from 1, such as 2-401"
    )
    skip_bad_rows: bool = flag("Count bad rows instead of stopping at the first.")
    dates: str | None = choice(None, "How to read 01/02/2024.", ("day-first", "month-first"))
    member: str | None = text(None, "The file in a folder or archive, or the sheet or table in a file.", "NAME")
    min_user_ratings: int = whole(1, "Leave out users with fewer ratings.", least=1)
    min_item_ratings: int = whole(1, "Leave out items with fewer ratings.", least=1)

    def check(self) -> None:
        if self.scale:
            self.scale.check()
        for first, others in EXCLUSIONS.items():
            if getattr(self, first) and (clash := [other for other in others if getattr(self, other)]):
                raise InputError(f"`{first}=` and `{clash[0]}=` are different ways to read a file. Give one of them")
        if both := set(map(str.lower, self.likes or ())) & set(map(str.lower, self.dislikes or ())):
            raise InputError(f"{min(both)!r} is in both `likes=` and `dislikes=`")
        if self.is_wide and self.columns:
            raise InputError("`columns=` is for a row per rating; in a wide sheet, use `item_columns=`")

    @property
    def is_wide(self) -> bool:
        return self.wide or self.item_columns is not None

    @property
    def words(self) -> tuple[str, ...]:
        """The events that were given a meaning."""
        return (*(self.likes or ()), *(self.dislikes or ()))

    @property
    def ignores_values(self) -> bool:
        return self.clicks or self.adjacency
