"""A column's cells, as every writer wants them."""

from typing import Any

lazy import numpy as np
lazy from pandas import DataFrame, Series


def python_values(column: Series) -> list[Any]:
    """Python's own numbers and strings in place of NumPy's, and None for every kind of missing value."""
    cells = zip(column.tolist(), column.isna().tolist(), strict=True)
    return [None if is_missing else cell.item() if isinstance(cell, np.generic) else cell for cell, is_missing in cells]


def records(table: DataFrame) -> list[dict[str, Any]]:
    """The rows as plain values, such as `attrs` may hold."""
    columns = [python_values(column) for _, column in table.items()]
    return [dict(zip(table, row, strict=True)) for row in zip(*columns, strict=True)]
