"""Finding rows by the words that they hold, in any order and case, with or without accents, and despite a typo."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recsure._runtime.arrays import Array, offsets, spans

# Unicode does not see these as a plain letter with an accent.
LETTERS = {"ß": "ss", "æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ı": "i", "ς": "σ"}
TYPO_LENGTHS = range(4, 40)  # a shorter word is one slip away from too many others


class Words(NamedTuple):
    distinct: pa.Array
    starts: Array  # where each word's rows start
    rows: Array


class SearchIndex:
    """The words of some columns of text. They are gathered at the first search, which makes the later ones quick."""

    def __init__(self, columns: Sequence[Any]) -> None:
        self._columns, self._size = columns, len(columns[0])

    @cached_property
    def _texts(self) -> list[pa.Array]:
        return [pa.chunked_array(pa.array(each)).combine_chunks().cast(pa.large_string()) for each in self._columns]

    @cached_property
    def words(self) -> Words:
        words, rows = _words(pa.concat_arrays(self._texts))
        order = np.argsort(codes := words.indices.to_numpy())
        starts = offsets(np.bincount(codes, minlength=len(words.dictionary)))
        return Words(words.dictionary, starts, (rows[order] % max(self._size, 1)).astype(np.uint32))

    def matching(self, text: str, priority: Array | None = None) -> Array:
        """The rows that hold every word of the text, or failing that, words that are one slip away.

        A row whose first column is the text itself comes first. Whole words come before beginnings, and those before
        other parts of words. Rows that fit equally well follow by falling priority, or in their order.
        """
        words, text = list(dict.fromkeys(_words(pa.array([text]))[0].to_pylist())), text.strip()
        if words:
            fits = [self._fit(word) for word in words]
            if not np.all(fits, axis=0).any():
                fits = [np.maximum(2 * fit, self._near(word)) for word, fit in zip(words, fits, strict=True)]
        else:
            fits = [np.any([pc.match_substring(each, text).fill_null(False) for each in self._texts], axis=0)]
        rows = np.flatnonzero(np.all(fits, axis=0))
        is_exact = np.asarray(pc.equal(self._texts[0], text).fill_null(False))[rows]
        fit = np.sum([each[rows] for each in fits], axis=0, dtype=np.int64) + (6 * len(fits)) * is_exact
        weight = fit if priority is None else fit * (priority.max(initial=0) + 1) + priority[rows]
        return np.sort(rows - weight * self._size) % max(self._size, 1)  # one key, which sorts far quicker than three

    def _fit(self, word: str) -> Array:
        """For each row: 3 if it has the word, 2 if one of its words begins so, 1 if one holds it, and else 0."""
        found = np.flatnonzero(pc.match_substring(self.words.distinct, word))
        holders, fit = self.words.distinct.take(found), np.zeros(self._size, np.int8)
        for grade, kept in enumerate((slice(None), pc.starts_with(holders, word), pc.equal(holders, word)), 1):
            fit[self._rows_with(found[kept])] = grade
        return fit

    def _near(self, word: str) -> Array:
        """The rows with a word that begins as this one does, but for a letter added, lost, changed or swapped."""
        near = np.zeros(self._size, bool)
        if word.isalpha() and len(word) in TYPO_LENGTHS:
            cuts = [(word[:place], word[place:]) for place in range(len(word))]
            slips = "|".join(f"{a}.?{b[1:]}|{a}.{b}|{a}{b[1:2]}{b[0]}{b[2:]}" for a, b in cuts)
            near[self._rows_with(np.flatnonzero(pc.match_substring_regex(self.words.distinct, f"^({slips})")))] = True
        return near

    def _rows_with(self, words: Array) -> Array:
        _, starts, rows = self.words
        return rows[spans(starts[words], starts[words + 1] - starts[words])]


def _words(texts: pa.Array) -> tuple[pa.DictionaryArray, Array]:
    """The words in their plainest spelling, and the text that each is from. Each spelling is worked on only once."""
    typed = pc.utf8_split_whitespace(texts.fill_null(""))
    spellings = typed.flatten().dictionary_encode()
    plain = pc.ascii_lower(spellings.dictionary)
    is_odd = pc.invert(pc.ascii_is_alnum(plain))
    parts = pc.ascii_split_whitespace(pc.replace_with_mask(plain, is_odd, _plain(plain.filter(is_odd))))
    words, starts, codes = parts.flatten().dictionary_encode(), parts.offsets.to_numpy(), spellings.indices.to_numpy()
    counts = np.diff(starts)[codes]
    entries, rows = spans(starts[codes], counts), np.repeat(pc.list_parent_indices(typed).to_numpy(), counts)
    is_word = np.asarray(pc.not_equal(words.dictionary, ""))[words.indices.to_numpy()[entries]]
    return words.take(entries[is_word]), rows[is_word]


def _plain(texts: pa.Array) -> pa.Array:
    """In lower case, with no accents or apostrophes, and with spaces for other punctuation."""
    texts = pc.utf8_lower(pc.utf8_normalize(texts, "NFKD"))
    for letter, replacement in LETTERS.items():
        texts = pc.replace_substring(texts, letter, replacement)
    return pc.replace_substring_regex(pc.replace_substring_regex(texts, r"[\p{Mn}'’]", ""), r"\pP", " ")
