"""`wary`: a linear item-to-item model that learns from dislikes.

It is Steck's EASE with two inputs per item, "rated" and a signed rating. Each item's signed rating is regressed on
all inputs but its own two, in closed form.
"""

import numpy as np

from recsure._runtime import work
from recsure._runtime.arrays import Array
from recsure._runtime.dense import invert
from recsure._runtime.jit import kernel
from recsure.data.profiles import Profiles, cut_blocks
from recsure.data.ratings import Ratings
from recsure.data.sparse import Arrays, Sparse
from recsure.models.base import Model, best_scored
from recsure.models.registry import register
from recsure.settings import Settings, number, whole

SIGNED = np.array([-1.5, -1, 0, 1, 2])  # for the scale's ends and quarters


class WarySettings(Settings):
    caution: float = number(1.0, "How much a dislike weighs: more gives fewer bad suggestions, and fewer hits.", 0)
    reg: float | None = number(None, "Regularisation: 2.5 · √ratings, unless given.", 0.01)
    items: int = whole(4000, "Use only this many of the most rated items.", least=1, most=7000)


@register
class Wary(Model[WarySettings]):
    name, settings_type = "wary", WarySettings
    description = "item-to-item; learns from dislikes"
    grid = {"reg": (100, 300, 1000, 3000)}

    def _learn(self, ratings: Ratings) -> None:
        candidates = np.count_nonzero(ratings.candidates)
        self._items = np.sort(np.argsort(-ratings.item_counts, kind="stable")[: min(candidates, self.settings.items)])
        if (size := len(self._items)) < candidates:
            work.note(f"wary limits itself to the {size:,} most rated items (wary:items=N, up to 7,000)")
        self._place = np.full(len(ratings.items), -1)
        self._place[self._items] = np.arange(size)
        self._scale = ratings.scale
        by_user = self._signed(ratings.by_user)
        by_item, gram = by_user.transposed(), np.zeros((2 * size, 2 * size), np.float32)
        blocks = cut_blocks(np.arange(size), by_item.sums(by_user.counts[by_item.index]))
        work.map_here(
            lambda rows: _gram(by_item.arrays, by_user.arrays, rows[0], rows[-1] + 1, gram), blocks, "Fitting wary"
        )
        gram[np.diag_indices_from(gram)] += self.settings.reg or 2.5 * len(ratings) ** 0.5
        self.weights = _weights(invert(gram, "Fitting wary"))

    def _signed(self, rated: Sparse) -> Sparse:
        """The ratings of the chosen items, by their places among those."""
        kept = rated.where(self._place[rated.index] >= 0)
        values = np.where(SIGNED < 0, self.settings.caution * SIGNED, SIGNED)
        signed = np.interp(kept.value, np.linspace(self._scale.low, self._scale.high, len(SIGNED)), values)
        return Sparse(kept.starts, self._place[kept.index].astype(np.uint32), signed, len(self._items))

    def rank(self, profiles: Profiles, n: int) -> Array:
        signed = Profiles(profiles.users, self._signed(profiles.rated), np.ones(len(self._items), bool))
        places = best_scored(self.scores, signed, n)
        return np.where(places < 0, -1, self._items[places])

    def scores(self, signed: Profiles) -> Array:
        sums = np.zeros((len(signed), len(self._items)), np.float32)
        _apply(signed.rated.arrays, self.weights, sums)
        return sums


def _weights(inverse: Array) -> Array:
    """Barring an item's own inputs J, its column is −P[:, J] · P[J, J]⁻¹ · (0, 1), where P is the inverse Gram."""
    own = np.arange(len(inverse) // 2)
    a, b, d = inverse[2 * own, 2 * own], inverse[2 * own, 2 * own + 1], inverse[2 * own + 1, 2 * own + 1]
    weights = np.empty((len(inverse), len(own)), np.float32)
    for first in range(0, len(inverse), 256):
        rows = inverse[first : first + 256]
        weights[first : first + 256] = (rows[:, 0::2] * b - rows[:, 1::2] * a) / (a * d - b * b)
    weights[2 * own, own] = weights[2 * own + 1, own] = 0
    return weights


@kernel
def _gram(by_item: Arrays, by_user: Arrays, first: int, end: int, gram: Array) -> None:
    """The lower half of XᵀX, where item i's inputs are the columns 2i (rated) and 2i + 1 (signed rating)."""
    for item in range(first, end):
        rated, signed = gram[2 * item], gram[2 * item + 1]
        for entry in range(by_item.starts[item], by_item.starts[item + 1]):
            user, own = by_item.index[entry], by_item.value[entry]
            for cell in range(np.uint64(by_user.starts[user]), np.uint64(by_user.starts[user + 1])):
                other, value = by_user.index[cell], by_user.value[cell]
                if other > item:
                    break
                rated[2 * other] += 1
                rated[2 * other + 1] += value
                signed[2 * other] += own
                signed[2 * other + 1] += own * value


@kernel
def _apply(signed: Arrays, weights: Array, sums: Array) -> None:
    for row in range(len(sums)):
        total = sums[row]
        for entry in range(signed.starts[row], signed.starts[row + 1]):
            value, rated = np.float32(signed.value[entry]), signed.index[entry]
            by_rated, by_sign = weights[2 * rated], weights[2 * rated + 1]
            for item in range(len(total)):
                total[item] += by_rated[item] + value * by_sign[item]
