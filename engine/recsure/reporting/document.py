"""A result as people read it: its headings, its cells in words, and which of them are best or significant.

A result tells about itself in `attrs`, any of which may be missing. docs/reports.md lists them.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

lazy from pandas import DataFrame, Series

from recsure.reporting.columns import RANGE_LEVEL, SIGNIFICANT, Description, described
from recsure.reporting.text import clean, fact_text, formatted, plain
from recsure.reporting.values import python_values

KEYS = ("stage", "recommender", "at", "segment", "user")  # the columns that tell a comparison's rows apart
COMPANIONS = ("_low", "_high", "_p")  # the endings of a figure's interval and p-value
LONG_TEXT = 24  # characters
_LABELS = {"at": "top", "neighbour": "neighbour"}  # where no screen around the table explains it


class Heading(NamedTuple):
    name: str
    about: Description
    is_number: bool
    is_long: bool


class Cell(NamedTuple):
    text: str
    interval: str = ""
    is_best: bool = False
    is_significant: bool = False


def row_names(table: DataFrame) -> list[str]:
    """What identifies each row, in whatever order it is. `attrs["rows"]` keeps these for `attrs["best"]`."""
    keys = [python_values(table[key]) for key in KEYS if key in table]
    return [repr([key[row] for key in keys]) for row in range(len(table))]


@dataclass(frozen=True, eq=False)
class Document:
    """`table` has all the columns, and `show` names those to set in type."""

    table: DataFrame
    show: Sequence[str]
    attrs: Mapping[str, Any] = field(default_factory=dict)

    @cached_property
    def headings(self) -> list[Heading]:
        """Columns that would share a label go by their names."""
        about = {name: self._described(name) for name in self.show}
        uses = Counter(each.label for each in about.values())
        return [
            Heading(
                name,
                replace(each, label=clean(each.label if uses[each.label] == 1 else name.replace("_", " "))),
                self.has_numbers(name),
                not self.has_numbers(name) and any(len(text) > LONG_TEXT for text in self.distinct(name)),
            )
            for name, each in about.items()
        ]

    def rows(self) -> Iterator[tuple[Cell, ...]]:
        return zip(*map(self._cells, self.show), strict=True)

    def has_numbers(self, *names: str) -> bool:
        return all(name in self.table and self.table[name].dtype.kind in "fiu" for name in names)

    def distinct(self, name: str) -> list[str]:
        """A column's values in words, each once."""
        values = python_values(self.table[name]) if name in self.table else []
        return list(dict.fromkeys(filter(None, map(plain, values))))

    @property
    def has_intervals(self) -> bool:
        return any(any(self._intervals(name)) for name in self.show)

    @property
    def key(self) -> str:
        """The cutoff, unless it is on show, and what the marks in the table mean."""
        sentences = []
        if "at" not in self.show and self.has_numbers("at") and len(cutoffs := self.distinct("at")) == 1:
            sentences.append(f"Lists are cut at each user's top {cutoffs[0]}.")
        if bold := [name for name in self.show if any(self._best(name))]:
            sentences.append("The best figures are in bold.")
            sentences += ["No list wins on safety by being obscure."] * any("anti" in name for name in bold)
        if any(any(self._significant(name)) for name in self.show):
            yardstick = " or ".join(self.distinct("against")) or "the yardstick"
            test = f"paired t-test over users, Holm-corrected p < {SIGNIFICANT}"
            sentences.append(f"A star marks a real difference from {yardstick} ({test}).")
        return " ".join(sentences)

    @property
    def notes(self) -> list[str]:
        """Why rows failed or cannot be judged, unless the table shows that itself."""
        if "note" in self.show or not {"recommender", "note"} <= set(self.table):
            return []
        noted = self.table.dropna(subset="note")
        keys = [python_values(noted[key]) for key in ("recommender", "segment") if key in noted]
        rows = zip(noted.note, *keys, strict=True)
        return list(dict.fromkeys(f"{', '.join(map(plain, row))}: {plain(note)}" for note, *row in rows))

    def _described(self, name: str) -> Description:
        if name in ("low", "high"):  # the ends of the calibrated range, or of something else, such as a bin
            is_range = "expected_error" in self.table
            return replace(described("low"), label=f"{RANGE_LEVEL:.0%} {name}") if is_range else Description(name)
        if described(name).format and not self.has_numbers(name):  # a namesake, such as the name of a similarity
            return Description(name.replace("_", " "))
        figure, _, ending = name.rpartition("_")
        if f"_{ending}" in COMPANIONS and (about := described(figure)).format:
            return Description(f"{about.label} {ending}", format=".2g" if ending == "p" else about.format)
        return replace(described(name), label=_LABELS.get(name, described(name).label))

    def _cells(self, name: str) -> Iterator[Cell]:
        texts = list(map(self._writer(name), python_values(self.table[name])))
        if name == "segment" and "small" in self.table and "small" not in self.show:
            marks = [" (small)" if is_small else "" for is_small in python_values(self.table.small)]
            texts = [text + mark for text, mark in zip(texts, marks, strict=True)]
        return map(Cell, texts, self._intervals(name), self._best(name), self._significant(name), strict=True)

    def _writer(self, name: str) -> Callable[[Any], str]:
        column, format = self.table[name], self._described(name).format
        if not self.has_numbers(name):
            return fact_text if self.attrs.get("kind") == "inspection" else plain
        if not format or (format.endswith(".0f") and not _is_whole(column)):  # a count's name, but no count
            format = "d" if column.dtype.kind != "f" else ".0f" if _is_whole(column) else "z.3f"
        return formatted(format)

    def _intervals(self, name: str) -> list[str]:
        ends = f"{name}_low", f"{name}_high"
        if not self.has_numbers(name, *ends):
            return [""] * len(self.table)
        lows, highs = (map(self._writer(name), python_values(self.table[end])) for end in ends)
        return [f"{low}–{high}" if low and high else "" for low, high in zip(lows, highs, strict=True)]

    def _significant(self, name: str) -> list[bool]:
        if not self.has_numbers(f"{name}_p"):
            return [False] * len(self.table)
        return [p is not None and p < SIGNIFICANT for p in python_values(self.table[f"{name}_p"])]

    def _best(self, name: str) -> list[bool]:
        """By the rows' names, as a sorted or filtered copy of a table keeps the positions of the original."""
        original, positions = self.attrs.get("rows"), self.attrs.get("best", {}).get(name)
        if not original or not positions:
            return [False] * len(self.table)
        winners = {original[position] for position in positions}
        winners -= {row for position, row in enumerate(original) if position not in positions}  # namesakes
        return [row in winners for row in self._row_names]

    @cached_property
    def _row_names(self) -> list[str]:
        return row_names(self.table)


def _is_whole(column: Series) -> bool:
    return bool((column.dropna() % 1 == 0).all())
