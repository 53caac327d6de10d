"""Seeded splits. Entries are in id order, so the order of a file's rows plays no part."""

import numpy as np

from recsure._runtime.arrays import Array
from recsure.data.ratings import Ratings
from recsure.errors import InputError


def held_out(ratings: Ratings, how: str, share: float, seed: int) -> Array:
    """Which entries are test ratings."""
    if how == "time":
        test = _latest(ratings, share)
    elif how == "leave-one-out":
        test = _last_of_each(ratings, seed)
        if not test.any():
            raise InputError('`split="leave-one-out"` needs users with two or more ratings, and there are none')
    elif how == "per-user":
        counts = ratings.by_user.counts
        wanted = np.minimum(np.floor(share * counts + 0.5), counts - 1)  # every user keeps a training rating
        test = _shuffled_within_users(ratings, seed) < ratings.by_user.spread(wanted)
    else:
        test = np.zeros(len(ratings), bool)
        test[: round(share * len(ratings))] = True
        np.random.default_rng(seed).shuffle(test)
    if test.all() or not test.any():
        raise InputError(
            f"holding out {share:.0%} of {len(ratings):,} ratings ({how}) leaves nothing to "
            f"{'train' if test.all() else 'test'} on. Change `holdout=`, or use more ratings"
        )
    return test


def fold_numbers(ratings: Ratings, how: str, folds: int, seed: int) -> Array:
    """For each entry, the fold in which it is a test rating."""
    if folds > len(ratings):
        raise InputError(f"{len(ratings):,} ratings cannot fill {folds} folds")
    if how == "per-user":
        turn = _shuffled_within_users(ratings, seed) + ratings.by_user.spread(ratings.by_user.starts[:-1])
    else:
        turn = np.random.default_rng(seed).permutation(len(ratings))
    return (turn % folds).astype(np.uint8)


def _shuffled_within_users(ratings: Ratings, seed: int) -> Array:
    rows = ratings.by_user
    order = np.argsort(rows.rows() * np.int64(len(ratings)) + np.random.default_rng(seed).permutation(len(ratings)))
    return order - rows.spread(rows.starts[:-1])


def _last_of_each(ratings: Ratings, seed: int) -> Array:
    """Each user's latest rating; a seeded one of them where times are equal or unknown. A user's only rating stays."""
    rows, lot = ratings.by_user, _shuffled_within_users(ratings, seed)
    if (time := ratings.time) is not None:
        time = np.nan_to_num(time, nan=-np.inf)
        lot = np.where(time == rows.spread(rows.reduce(np.maximum, time)), lot, -1)
    return (lot == rows.spread(rows.reduce(np.maximum, lot))) & rows.spread(rows.counts > 1)


def _latest(ratings: Ratings, share: float) -> Array:
    """Ratings of one moment stay together, on the side that comes closer to the share."""
    time = ratings.time
    if time is None or np.isnan(time).any():
        cause = "there are no times" if time is None else f"{np.isnan(time).sum():,} ratings have no time (or time 0)"
        raise InputError(f'`split="time"` needs a time for every rating, but {cause}. Use another split')
    cut = np.quantile(time, 1 - share, method="higher")
    splits = [test for test in (time >= cut, time > cut) if 0 < test.sum() < len(test)]
    if not splits:
        raise InputError('`split="time"` needs ratings from different times. Use another split')
    return min(splits, key=lambda test: abs(test.mean() - share))
