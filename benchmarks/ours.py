"""recsure's side of each job. Like the peers', each starts from the ratings in memory, and ends with a result."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from timing import THREADS, Job, main

import recsure
from recsure._runtime import work
from recsure.evaluation.metrics import per_user
from recsure.models import Spec

Timed = Callable[[], Any]


def predict(train: pd.DataFrame, test: pd.DataFrame) -> Timed:
    return lambda: recsure.UserKNN().fit(recsure.load(train)).predict(test)


def recommend(train: pd.DataFrame, test: pd.DataFrame) -> Timed:
    return lambda: recsure.UserKNN().fit(recsure.load(train)).recommend_all(10)


def top_lists(spec: str, ratings: recsure.Ratings, n: int = 10) -> Any:
    model = Spec.parse(spec).build().fit(ratings)
    blocks = work.map_blocks(lambda _, users: model.rank(ratings.profiles(users), n), None, ratings.blocks())
    return np.concatenate(list(blocks))


def ranker(spec: str, n: int = 10) -> Job:
    """These peers are handed a sparse matrix, so this is handed Ratings: a new copy each time, with nothing cached."""

    def job(train: pd.DataFrame, test: pd.DataFrame) -> Timed:
        ratings = recsure.load(train)

        def timed() -> Timed:
            found = top_lists(spec, replace(ratings, by_user=replace(ratings.by_user)), n)
            user, rank = np.nonzero(found >= 0)
            return lambda: pd.DataFrame(
                {"user": ratings.users[user], "item": ratings.items[found[user, rank]], "rank": rank}
            )

        return timed

    return job


def bmf(train: pd.DataFrame, test: pd.DataFrame) -> Timed:
    """The cheapest settings that are as accurate as the peer. It is handed a matrix, so this is handed Ratings."""
    both = recsure.load(pd.concat([train.assign(time=1), test.assign(time=2)]))
    wanted, everyone = both.by_user.where(both.time == 2).without_values(), np.arange(len(both.users))

    def timed() -> Timed:
        known = both.where(both.time == 1)
        found = Spec.parse("bmf:factors=14,sweeps=8").build().fit(known).estimate(known.profiles(everyone), wanted)
        return lambda: pd.DataFrame(
            {"user": both.users[wanted.rows()], "item": both.items[wanted.index], "prediction": found}
        )

    return timed


def metrics(train: pd.DataFrame, test: pd.DataFrame) -> Timed:
    """Six metrics and six anti-metrics for each user's list."""
    both = recsure.load(pd.concat([train.assign(time=0), test.assign(time=1)]))
    held_out, lists = both.by_user.where(both.time == 1), top_lists("pop", both.where(both.time == 0))

    def timed() -> Timed:
        found = held_out.lookup(np.arange(len(lists))[:, None], lists)
        values = per_user(lists >= 0, found, held_out, [10], both.scale, both.scale.thresholds())
        return lambda: pd.DataFrame({"ndcg": values[0, 0]})

    return timed


if __name__ == "__main__":
    with recsure.Job(THREADS, on_note=lambda note: None).running():
        rankers = {name: ranker(name) for name in ("ub", "ib", "hkv", "bpr", "ease")}
        rankers |= {"rp3beta": ranker("rp3beta:alpha=0.8,beta=0.2,k=1000", 20), "bmf": bmf}
        main({"predict": predict, "recommend": recommend, "metrics": metrics, **rankers})
