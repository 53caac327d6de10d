"""Which of a user's own items led to a suggestion."""

from typing import Any

import numpy as np
import pandas as pd

from recsure._runtime.arrays import Array
from recsure.data.profiles import Profiles
from recsure.data.ratings import Ratings
from recsure.errors import InputError
from recsure.models.base import name_of
from recsure.models.knn.model import Knn
from recsure.models.knn.reasons import support_by_item


def has_account(ranker: Any) -> bool:
    return isinstance(ranker, Knn) or hasattr(ranker, "contributions")


def contributions(ranker: Any, profile: Profiles, item: int) -> Array:
    """What each of the profile's items adds to the item's score, or for kNN to its support."""
    if not has_account(ranker):
        raise InputError(
            f"{name_of(ranker)} has no account of which items led to a suggestion. knn, ub, ib, wary, ease and rp3beta "
            "have one"
        )
    if isinstance(ranker, Knn):
        return support_by_item(ranker.predictor, profile, item)
    return np.asarray(ranker.contributions(profile, item))


def strongest(parts: Array, is_liked: Array, most: int) -> Array:
    """The places of the `most` greatest positive parts, those of liked items first, and of the greatest of all."""
    order = np.argsort(-parts, kind="stable")[: np.count_nonzero(parts > 0)]
    kept = order[np.argsort(~is_liked[order], kind="stable")][:most]
    return kept if not len(order) or order[0] in kept else np.append(kept, order[0])


def sources(ratings: Ratings, profile: Profiles, parts: Array) -> pd.DataFrame:
    """The items that contribute anything, the greatest first."""
    order = np.argsort(-parts, kind="stable")
    order = order[parts[order] != 0]
    items = profile.rated.index[order]
    figures = {"rating": profile.rated.value[order], "contribution": parts[order]}
    return pd.DataFrame({"item": ratings.items[items], "title": ratings.titles_of(items)} | figures)
