"""User and item ids: text, numbered in id order."""

import unicodedata
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from recsure._runtime.arrays import Array
from recsure.errors import InputError

INT64_DIGITS = 19


def as_text(value: Any) -> str:
    """A Python value as an id or a cell: 196, 196.0 and "196" are the same, and a missing value is empty."""
    if pd.isna(value) is True:
        return ""
    is_whole = isinstance(value, float | np.floating) and float(value).is_integer()
    if is_whole and abs(float(value)) >= 2**53:  # its last digits are lost, and it must not look exact
        return np.format_float_scientific(value)
    return str(int(value)) if is_whole else str(value)


@dataclass(frozen=True, eq=False)
class Ids:
    """Ids made of digits come first, by value and then by text; the others follow, by text."""

    kind: str
    labels: pa.Array

    @classmethod
    def of(cls, kind: str, labels: pa.DictionaryArray) -> tuple[Self, Array]:
        """The distinct ids among `labels`, and the number of each label."""
        codes = labels.indices.to_numpy()
        used = np.zeros(len(labels.dictionary), bool)
        used[codes] = True
        text, numbers = _numbered(labels.dictionary.filter(used).cast(pa.large_string()))
        of_code = numbers[np.cumsum(used) - 1]
        is_in_order = codes.dtype == np.int32 and (of_code == np.arange(len(of_code))).all()
        return cls(kind, text), codes.view(np.uint32) if is_in_order else of_code[codes]

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, numbers: Array) -> pd.Series:
        return self.labels.take(numbers).to_pandas()

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return dict(zip(self.labels.to_pylist(), range(len(self)), strict=True))

    def find(self, labels: pa.DictionaryArray) -> Array:
        """The number of each label, or −1."""
        found = pc.index_in(labels.dictionary.cast(pa.large_string()), value_set=self.labels)
        return found.fill_null(-1).to_numpy().astype(np.int64)[labels.indices.to_numpy()]

    def number(self, label: Any) -> int:
        text = unicodedata.normalize("NFC", as_text(label).strip())
        if text not in self._numbers:
            examples = ", ".join(self.labels[:3].to_pylist())
            raise InputError(f"there is no {self.kind} {text!r} in these ratings; {self.kind} ids look like {examples}")
        return self._numbers[text]


def _numbered(labels: pa.Array) -> tuple[pa.Array, Array]:
    """The distinct labels in id order, and the place of each label among them."""
    if _are_rising_numbers(labels):
        return labels, np.arange(len(labels), dtype=np.uint32)
    encoded = labels.dictionary_encode()
    text = encoded.dictionary
    digits = pc.ascii_is_decimal(text)
    value = pc.if_else(digits, pc.ascii_ltrim(text, "0"), "")
    keys = pa.table({"other": pc.invert(digits), "length": pc.binary_length(value), "value": value, "text": text})
    order = pc.sort_indices(keys, [(name, "ascending") for name in keys.column_names])
    numbers = np.empty(len(text), np.uint32)
    numbers[order.to_numpy()] = np.arange(len(text))
    return text.take(order), numbers[encoded.indices.to_numpy()]


def _are_rising_numbers(labels: pa.Array) -> bool:
    """As a column of whole numbers gives them. They need no hashing and no sort."""
    if not pc.all(pc.and_(pc.ascii_is_decimal(labels), pc.less(pc.binary_length(labels), INT64_DIGITS))).as_py():
        return False
    return bool((np.diff(labels.cast(pa.int64()).to_numpy()) > 0).all())


def id_order(labels: pd.Series) -> Array:
    """Each label's place in id order, for sorting by it."""
    return Ids.of("id", pa.array(labels.map(as_text).tolist(), pa.string()).dictionary_encode())[1]
