"""Finding rows by the words that they hold."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recsure._runtime.arrays import Array


def matching(columns: Sequence[Any], text: str, priority: Array | None = None) -> Array:
    """The rows in whose columns every word of the text occurs, in any letter case.

    A row whose first column is the text itself comes first. The others follow by falling priority, or in their order.
    """
    texts = [pa.array(column).cast(pa.large_string()).fill_null("") for column in columns]
    has_all = np.ones(len(texts[0]), bool)
    for word in text.split():
        has_all &= np.any([pc.match_substring(each, word, ignore_case=True) for each in texts], axis=0)
    rows = np.flatnonzero(has_all)
    is_exact = np.asarray(pc.equal(texts[0].take(rows), text.strip()))
    return rows[np.lexsort((rows if priority is None else -priority[rows], ~is_exact))]
