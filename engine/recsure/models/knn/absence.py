"""Who has no neighbours, and why."""

import numpy as np

from recsure._runtime.arrays import Array
from recsure._runtime.work import map_blocks
from recsure.data.profiles import Profiles
from recsure.data.ratings import Ratings
from recsure.models.knn.search import Search, Similarity, search_for
from recsure.models.knn.settings import KnnSettings

ALL_USERS_UP_TO = 50_000_000  # co-ratings; beyond that, a seeded sample stands for everyone
LEAST_SAMPLE = 200


def share_without_neighbours(ratings: Ratings, settings: KnnSettings) -> tuple[float, int]:
    """The share, and how many users it was taken from."""
    asked = max(LEAST_SAMPLE, int(ALL_USERS_UP_TO / ratings.co_ratings.mean()))
    users = np.sort(np.random.default_rng(settings.seed).permutation(len(ratings.users))[:asked])
    shared = ratings, search_for(ratings, Similarity.of(settings.suited_to(ratings.feedback)))
    return sum(map_blocks(_count_alone, shared, ratings.blocks(users), "Finding neighbours")) / len(users), len(users)


def _count_alone(shared: tuple[Ratings, Search], users: Array) -> int:
    ratings, search = shared
    return int(np.count_nonzero(search.neighbours(ratings.profiles(users), 1).nearest.counts == 0))


def why_no_neighbours(ratings: Ratings, profile: Profiles, settings: KnnSettings) -> str:
    """In plain words, for one profile whose search found nobody."""
    own, similarity, needed = profile.rated, settings.similarity, settings.min_overlap
    if similarity in ("pearson", "spearman"):
        needed = max(needed, 2)
    raters = ratings.by_item.take(own.index).index
    most = np.unique(raters[raters != profile.users[0]], return_counts=True)[1].max(initial=0)
    if not len(own.index):
        return "there are no ratings to compare"
    if not most:
        return "nobody else rated any of their items"
    if most < needed:
        way_out = "Try min-overlap 1" + (" with the similarity msd" if similarity in ("pearson", "spearman") else "")
        return f"nobody shares more than {most} of their items, and {needed} are needed. {way_out}"
    is_flat = np.ptp(own.value) == 0 and settings.centre == "mean"
    if is_flat and (
        similarity in ("pearson", "spearman") or (similarity == "constrained" and own.value[0] == ratings.scale.mid)
    ):
        return (
            f"they gave every item {own.value[0]:g}, so {similarity} has nothing to correlate. Try the similarity msd"
        )
    return f"nobody who shares items with them has a positive {similarity} similarity. Try another similarity"
