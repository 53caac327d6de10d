"""The peers' side of each job. This runs in the peers' environment, and never imports recsure."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from timing import THREADS, main

Timed = Callable[[], Any]


def lenskit(train: pd.DataFrame, predicts: bool) -> Any:
    from lenskit.data import from_interactions_df
    from lenskit.knn import UserKNNScorer
    from lenskit.pipeline import predict_pipeline, topn_pipeline

    scorer = UserKNNScorer(max_nbrs=30)
    pipeline = predict_pipeline(scorer, fallback=False) if predicts else topn_pipeline(scorer, n=10)
    pipeline.train(from_interactions_df(train.rename(columns={"user": "user_id", "item": "item_id"})))
    return pipeline


def predict(train: pd.DataFrame, test: pd.DataFrame) -> Timed:
    from lenskit import batch
    from lenskit.data import ItemListCollection

    def timed() -> Timed:
        pairs = ItemListCollection.from_df(test.rename(columns={"user": "user_id", "item": "item_id"}), "user_id")
        found = batch.predict(lenskit(train, predicts=True), pairs, n_jobs=THREADS)
        return lambda: found.to_df().rename(columns={"user_id": "user", "item_id": "item", "score": "prediction"})

    return timed


def recommend(train: pd.DataFrame, test: pd.DataFrame) -> Timed:
    from lenskit import batch

    def timed() -> Timed:
        found = batch.recommend(lenskit(train, predicts=False), train.user.unique(), n=10, n_jobs=THREADS)
        return lambda: found.to_df().rename(columns={"user_id": "user", "item_id": "item"})

    return timed


def matrix(train: pd.DataFrame) -> sparse.csr_matrix:
    return sparse.csr_matrix((train.rating.astype(np.float32), (train.user, train.item)))


def from_scores(scores: Any) -> Timed:
    def frame() -> pd.DataFrame:
        cells = scores.tocoo()
        return pd.DataFrame({"user": cells.row, "item": cells.col, "score": cells.data}).query("score > 0")

    return frame


def similaripy_job(of_items: bool, k: int) -> Callable[[pd.DataFrame, pd.DataFrame], Timed]:
    def job(train: pd.DataFrame, test: pd.DataFrame) -> Timed:
        import similaripy

        rated, options = matrix(train), {"verbose": False, "num_threads": THREADS, "format_output": "csr"}

        def timed() -> Timed:
            near = similaripy.cosine(rated.T if of_items else rated, k=k + 1, **options)  # one of them is itself
            left, right = (rated, near) if of_items else (near, rated)
            return from_scores(similaripy.dot_product(left, right, k=10, filter_cols=rated, **options))

        return timed

    return job


def implicit_job(name: str) -> Callable[[pd.DataFrame, pd.DataFrame], Timed]:
    def job(train: pd.DataFrame, test: pd.DataFrame) -> Timed:
        from implicit import als, bpr, nearest_neighbours
        from threadpoolctl import threadpool_limits

        threadpool_limits(1, "blas")  # as implicit asks
        rated, users, common = matrix(train), train.user.unique(), {"num_threads": THREADS, "random_state": 0}
        if name == "hkv":
            rated.data += 1  # implicit takes the confidence itself

        def timed() -> Timed:
            if name == "hkv":
                model = als.AlternatingLeastSquares(factors=50, regularization=10, iterations=20, **common)
            elif name == "bpr":
                model = bpr.BayesianPersonalizedRanking(factors=100, learning_rate=0.05, iterations=50, **common)
            else:
                model = nearest_neighbours.CosineRecommender(K=11, num_threads=THREADS)
            given = rated.astype(np.float64) if name == "ib" else rated
            model.fit(given, show_progress=False)
            items, _ = model.recommend(users, given[users], N=10)
            return lambda: pd.DataFrame(
                {"user": np.repeat(users, 10), "item": items.ravel(), "rank": np.tile(np.arange(10), len(users))}
            )

        return timed

    return job


def metrics(train: pd.DataFrame, test: pd.DataFrame) -> Timed:
    """The same twelve figures: one evaluation for the likes, and one for the dislikes."""
    import pytrec_eval

    popular = train.groupby("item").size().sort_values(ascending=False, kind="stable").index
    run = {
        str(user): {str(item): -float(rank) for rank, item in enumerate(popular[~popular.isin(rows["item"])][:10])}
        for user, rows in train.groupby("user")
    }
    sides = [
        {str(u): dict(zip(r["item"].astype(str), r.rating.map(gains), strict=True)) for u, r in hits.groupby("user")}
        for gains in ({4: 1, 5: 3}, {2: 1, 1: 3})
        for hits in [test[test.rating.isin(gains)]]
    ]
    measures = {"ndcg_cut.10", "map_cut.10", "P.10", "recall.10", "recip_rank", "success.10"}

    def timed() -> Timed:
        found = [pytrec_eval.RelevanceEvaluator(side, measures).evaluate(run) for side in sides]
        return lambda: pd.DataFrame({"ndcg": [each["ndcg_cut_10"] for each in found[0].values()]})

    return timed


if __name__ == "__main__":
    main(
        {
            "predict/LensKit": predict,
            "recommend/LensKit": recommend,
            "ub/similaripy": similaripy_job(of_items=False, k=100),
            "ib/similaripy": similaripy_job(of_items=True, k=10),
            "ib/implicit": implicit_job("ib"),
            "hkv/implicit": implicit_job("hkv"),
            "metrics/pytrec_eval": metrics,
            "bpr/implicit": implicit_job("bpr"),
        }
    )
