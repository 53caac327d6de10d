"""A column of events, such as view, buy and return: which column it is, and what its words are worth."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recsure._runtime.arrays import Array
from recsure.data.options import ReadOptions
from recsure.errors import EventWordsError, InputError
from recsure.io.cells import UNRATED, distinct, is_number, is_time
from recsure.io.labels import composed
from recsure.io.names import is_id_name, role_of
from recsure.io.table import Table

LIKED, NEITHER, DISLIKED = 5.0, 3.0, 1.0
MOST_WORDS = 30  # a column with more, and no telling name, is text


def folded(words: Iterable[str] | None) -> list[str]:
    """Words are the same in any letter case."""
    return pc.utf8_lower(composed(pa.array(words or (), pa.string()))).to_pylist()


def event_column(table: Table, columns: Iterable[int], options: ReadOptions) -> int | None:
    """The one of these columns that has the words in the options, or is named as events are, or has a few words."""
    roles = {column: role_of(table.header[column]) if table.header else None for column in columns}
    called_so = [column for column, role in roles.items() if role == "event"]
    unnamed = [column for column, role in roles.items() if role is None and not is_id_name(table.label(column))]
    if not options.words:
        return next(iter(called_so or [column for column in unnamed if holds_words(table, column)]), None)
    rated = [column for column, role in roles.items() if role == "rating"]
    likely = called_so or [column for column in (*rated, *unnamed) if holds_words(table, column)] or rated + unnamed
    if len(roles) == 1:
        return next(iter(likely or roles))
    wanted = set(folded(options.words))
    having = (c for c in (*likely, *roles) if wanted & set(folded(distinct(table.columns[c])[0].to_pylist())))
    return next(having, next(iter(likely), None))


def holds_words(table: Table, column: int) -> bool:
    cells = set(table.sample(column))
    if not cells or len(cells) > MOST_WORDS or any(is_number(cell) or is_time(cell) for cell in cells):
        return False
    return not set(folded(cells)) <= set(UNRATED) and len(pc.unique(table.columns[column])) <= MOST_WORDS


@dataclass(frozen=True)
class Events:
    words: list[str]
    codes: Array  # which word each row has

    @classmethod
    def of(cls, column: pa.ChunkedArray) -> Self:
        cells, codes = distinct(column)
        return cls(pc.utf8_lower(composed(cells)).to_pylist(), codes.astype(np.min_scalar_type(len(cells))))

    def values(self, options: ReadOptions) -> Array:
        """Each row's rating, or NaN if it has no event."""
        worth = dict.fromkeys([*(() if options.clicks else UNRATED), *folded(options.missing)], np.nan)
        worth |= dict.fromkeys(folded(options.likes), LIKED) | dict.fromkeys(folded(options.dislikes), DISLIKED)
        return np.array([worth.get(word, NEITHER) for word in self.words])[self.codes]

    def counts(self, keep: Array) -> dict[str, int]:
        """How many of the kept rows have each word, commonest first."""
        counts: Counter[str] = Counter()
        for tally in pc.value_counts(self.codes[keep]).to_pylist():
            counts[self.words[tally["values"]]] += tally["counts"]
        return {word: count for word, count in counts.most_common() if word}


def _listed(counts: dict[str, int]) -> str:
    listed = ", ".join(f"{word[:40]} ({count:,})" for word, count in list(counts.items())[:MOST_WORDS])
    return listed + (f" and {len(counts) - MOST_WORDS:,} more" if len(counts) > MOST_WORDS else "")


def refuse_unexplained(table: Table, column: int, counts: dict[str, int], options: ReadOptions) -> None:
    """Several words need a meaning, since a return must not pass for a purchase."""
    if len(counts) > 1 and not options.words and not options.ignores_values:
        raise EventWordsError(
            f"{table.name}: {table.label(column)} holds the events {_listed(counts)}. Say what they mean with "
            '`likes="A,B"` and `dislikes="C,D"`, or give `clicks=True` to count them all alike',
            counts,
            table.preview,
        )


def refuse_absent(name: str, counts: dict[str, int], options: ReadOptions) -> None:
    """A word that never occurs is likely mistyped."""
    for setting in ("likes", "dislikes"):
        if absent := [word for word in folded(getattr(options, setting)) if word not in counts]:
            raise InputError(f"{name} has no event {absent[0]!r} for `{setting}=`; its events are {_listed(counts)}")
