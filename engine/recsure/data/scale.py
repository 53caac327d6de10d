"""The rating scale, and the thresholds that cut it into liked and disliked."""

import math
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

from recsure.errors import InputError
from recsure.settings import shown

# Within these limits the square of a range neither overflows nor vanishes, even in single precision.
LARGEST = 1e15  # of a rating's size
NARROWEST = 1e-15  # of a scale's range
FINEST = 1e-9  # of the range as a share of the ratings' size: any finer, and sums lose the differences


@dataclass(frozen=True)
class Thresholds:
    """A rating is relevant from `relevant` up, anti-relevant up to `anti_relevant`, and borderline between."""

    relevant: float
    anti_relevant: float
    slack: float  # 0.1 + 0.75 · 0.4 is not quite 0.4 in floating point

    def liked(self, ratings: Any) -> Any:
        return ratings >= self.relevant - self.slack

    def disliked(self, ratings: Any) -> Any:
        return ratings <= self.anti_relevant + self.slack


@dataclass(frozen=True)
class Scale:
    low: float
    high: float

    @classmethod
    def parse(cls, value: Any) -> Self:
        """From `1:5`, a pair, or a Scale."""
        low, high = map(float, value if isinstance(value, tuple | list) else str(value).split(":"))
        if not -math.inf < low < high < math.inf:
            raise ValueError
        return cls(low, high)

    def __str__(self) -> str:
        return f"{shown(float(self.low))}:{shown(float(self.high))}"

    def check(self) -> None:
        """Refuse a scale on which arithmetic would lose the differences between ratings."""
        size = max(-self.low, self.high)
        if size > LARGEST:
            raise InputError(f"the scale {self} is past the limit of {LARGEST:g} in size. Divide the ratings")
        if 0 < self.range < NARROWEST:
            raise InputError(f"the scale {self} is narrower than the limit of {NARROWEST:g}. Multiply the ratings")
        if 0 < self.range < FINEST * size:
            raise InputError(
                f"the scale {self} is narrower than the limit of {FINEST:g} times its size. Subtract {self.low:g} "
                "from the ratings"
            )

    @property
    def range(self) -> float:
        return self.high - self.low

    @property
    def mid(self) -> float:
        return (self.low + self.high) / 2

    @property
    def unit(self) -> float:
        """What counts as one point: 1, or on a tiny or huge scale the power of ten that makes its range 1 to 10."""
        is_ordinary = not self.range or 0.01 <= self.range <= 1000
        return 1.0 if is_ordinary else 10.0 ** (math.ceil(math.log10(self.range) - 1e-9) - 1)

    @property
    def weight_origin(self) -> float:
        """A rating's weight is its distance from here, which is always positive."""
        return 0.0 if self.low > 0 else self.low - self.unit

    def checked(self, rating: Any) -> float:
        with suppress(ValueError, TypeError):
            if self.low <= (value := float(str(rating).replace(",", "."))) <= self.high:
                return value
        raise InputError(f"a rating must be a number from {self.low:g} to {self.high:g}, not {rating!r}")

    def thresholds(self, relevant: float | None = None, anti_relevant: float | None = None) -> Thresholds:
        """The top and bottom quarters of the scale, unless given. A click is always relevant."""
        if not self.range:
            if relevant is not None or anti_relevant is not None:
                raise InputError("every click is relevant, so clicks take no `relevant=` or `anti_relevant=`")
            return Thresholds(self.low, self.low - 1, 0.0)
        for name, value in (("relevant", relevant), ("anti_relevant", anti_relevant)):
            if value is not None and not self.low <= value <= self.high:
                raise InputError(f"`{name}=` must lie on the scale, {self.low:g} to {self.high:g}, not at {value:g}")
        like = self.low + 0.75 * self.range if relevant is None else relevant
        dislike = self.low + 0.25 * self.range if anti_relevant is None else anti_relevant
        if dislike >= like:
            raise InputError(f"`anti_relevant=` ({dislike:g}) must be below `relevant=` ({like:g})")
        return Thresholds(like, dislike, 1e-9 * self.range)
