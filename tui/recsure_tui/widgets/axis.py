"""A chart's axis. Its ticks lie a whole number of cells apart, so that they are even on the screen too."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

FEWEST_TICKS, MOST_TICKS = 4, 7  # where there is a choice


@dataclass(frozen=True)
class Axis:
    place: Callable[[float], float]  # in cells; a whole number is the middle of a cell
    ticks: Mapping[int, str]  # by cell
    slot: float = 0  # the cells that each value has to itself

    @classmethod
    def of_numbers(cls, low: float, high: float, cells: int, gap: Callable[[str], int]) -> Self:
        """With the round step that best fills the cells. `gap` gives the cells that a tick with this label needs."""
        if high - low <= 1e-9 * max(abs(low), abs(high)):
            margin = abs(low) / 2 or 1
            low, high = max(low - margin, min(low, 0)), high + margin
        unit = 10.0 ** math.floor(math.log10(high - low) - 1)
        choices = [(-math.inf, cls(lambda value: (value - low) / (high - low) * (cells - 1), {}))]
        for step in (unit * n for n in (0.5, 1, 2, 5, 10, 20, 50, 100)):
            apart = int((cells - 1) * step / (high - low) + 1e-9)
            axis = cls._stepped(low, high, step, apart)
            if len(axis.ticks) > 1 and axis.place(high) < cells - 0.5:
                crowding = max(max(map(gap, axis.ticks.values())) - apart, 0)  # still better than no ticks
                filled = (axis.place(high) - axis.place(low)) / cells
                miscount = max(FEWEST_TICKS - len(axis.ticks), 0, (len(axis.ticks) - MOST_TICKS) / 4)
                choices.append((filled - 0.1 * miscount - 10 * crowding, axis))
        return max(choices, key=lambda choice: choice[0])[1]

    @classmethod
    def _stepped(cls, low: float, high: float, step: float, apart: int) -> Self:
        first, last = (round(end / step * apart) for end in (low, high))
        decimals = max(0, -math.floor(math.log10(step) + 1e-9))
        steps = range(-(-first // apart), last // apart + 1) if apart else ()
        ticks = {n * apart - first: f"{n * step:,.{decimals}f}" for n in steps}
        return cls(lambda value: value / step * apart - first, ticks)

    @classmethod
    def of_slots(cls, labels: Mapping[float, str], cells: int) -> Self:
        """Equal room for each value, in rising order. If the labels do not all fit, every nth is written."""
        values = sorted(labels)
        slot = cells // len(values) or cells / len(values)
        places = {value: int(n * slot) + max(int(slot) - 2, 0) // 2 for n, value in enumerate(values)}
        lengths = [len(labels[value]) for value in values]
        is_roomy = all(left - left // 2 + right // 2 < slot for left, right in pairwise(lengths))
        every = 1 if is_roomy else math.ceil((max(lengths) + 1) / slot)
        ticks = {n * round(every * slot) + places[values[0]]: labels[each] for n, each in enumerate(values[::every])}
        return cls(places.__getitem__, {cell: text for cell, text in ticks.items() if cell < cells}, slot)
