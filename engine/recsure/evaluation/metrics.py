"""Ranking metrics and their anti-metrics, per user (Sánchez and Bellogín 2018)."""

from collections.abc import Mapping, Sequence

import numpy as np

from recsure._runtime.arrays import Array, ratio
from recsure.data.scale import Scale, Thresholds
from recsure.data.sparse import Sparse

METRICS: tuple[str, ...] = ("ndcg", "map", "precision", "recall", "mrr", "success")
ANTI_METRICS: tuple[str, ...] = tuple(f"anti_{name}" for name in METRICS)
SHARES: tuple[str, ...] = ("relevant", "anti_relevant", "borderline", "unknown", "judged")
PER_USER: tuple[str, ...] = (*METRICS, *ANTI_METRICS, *SHARES, "served")


def ndcg(hits: Array, all_hits: Sparse, cutoffs: Sequence[int], scale: Scale, threshold: float) -> Array:
    """By cutoff and user. `hits` has the rating at each place of a list that is a hit, and NaN at the others."""
    places = hits.shape[1]

    def gain(ratings: Array) -> Array:
        return np.exp2(1 + 4 * np.abs(ratings - threshold) / (scale.range or 1)) - 1

    def discounted(gains: Array) -> Array:
        return np.cumsum(gains * (1 / np.log2(np.arange(places) + 2)), axis=1)[:, np.minimum(cutoffs, places) - 1].T

    gains = gain(all_hits.value)
    ideal = all_hits.padded(places, gains[np.lexsort((-gains, all_hits.rows()))], 0.0)
    return ratio(discounted(np.nan_to_num(gain(hits))), discounted(ideal))


def per_user(
    listed: Array, found: Array, test: Sparse, cutoffs: Sequence[int], scale: Scale, thresholds: Thresholds
) -> Array:
    """An array by cutoff, name in PER_USER, and user; NaN where an average leaves the user out.

    `listed` marks the places of each user's list that hold an item, and `found` has that item's test rating or NaN.
    """
    n = np.array(cutoffs)[:, None]
    last = np.minimum(n[:, 0], listed.shape[1]) - 1

    def within(per_place: Array) -> Array:
        return np.cumsum(per_place, axis=1)[:, last].T

    def side(is_hit: Array, all_hits: Sparse, threshold: float) -> Array:
        ranks = np.arange(1, listed.shape[1] + 1)
        hits, total = within(is_hit), all_hits.counts
        scores = [
            ndcg(np.where(is_hit, found, np.nan), all_hits, cutoffs, scale, threshold),
            ratio(within(is_hit * np.cumsum(is_hit, axis=1) / ranks), np.minimum(n, total)),
            hits / n,
            ratio(hits, total),
            (hits > 0) / (is_hit.argmax(axis=1) + 1),
            hits > 0,
        ]
        return np.where(total > 0, np.stack(scores, axis=1), np.nan)

    liked, disliked, judged = thresholds.liked(found), thresholds.disliked(found), ~np.isnan(found)
    classes = liked, disliked, judged & ~liked & ~disliked, listed & ~judged, judged
    shares = [within(each) / n for each in classes]
    if not scale.range:  # a click is neither disliked nor borderline
        shares[1] = shares[2] = np.full(shares[0].shape, np.nan)
    return np.concatenate(
        [
            side(liked, test.where(thresholds.liked(test.value)), thresholds.relevant),
            1 - side(disliked, test.where(thresholds.disliked(test.value)), thresholds.anti_relevant),
            np.stack([*shares, within(listed) == n], axis=1),
        ],
        axis=1,
    )


def balances(averages: Mapping[str, float]) -> dict[str, float]:
    """Three ways to weigh a metric against its anti-metric."""
    found = {}
    for name in ("ndcg", "map"):
        x, anti = averages[name], averages[f"anti_{name}"]
        found[f"mean_{name}"] = (x + anti) / 2
        found[f"harmonic_{name}"] = 2 * x * anti / (x + anti) if x + anti else 0.0
        found[f"likelihood_{name}"] = float(ratio(x, 1 - anti))
    return found
