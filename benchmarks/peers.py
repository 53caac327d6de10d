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

    scorer = (
        UserKNNScorer(max_nbrs=50) if predicts else UserKNNScorer(max_nbrs=200, feedback="implicit")
    )  # each at its best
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
                model = als.AlternatingLeastSquares(factors=50, regularization=60, iterations=20, **common)
            elif name == "bpr":
                model = bpr.BayesianPersonalizedRanking(factors=100, learning_rate=0.01, iterations=50, **common)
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


def rp3beta(train: pd.DataFrame, test: pd.DataFrame) -> Timed:
    import similaripy

    rated, options = matrix(train), {"verbose": False, "num_threads": THREADS, "format_output": "csr"}

    def timed() -> Timed:
        near = similaripy.rp3beta(rated.T, alpha=0.8, beta=0.2, k=1000, **options)
        return from_scores(similaripy.dot_product(rated, near, k=20, filter_cols=rated, **options))

    return timed


def ease(train: pd.DataFrame, test: pd.DataFrame) -> Timed:
    """irspack takes weights as they are, so it gets those that `ease` gives the ratings."""
    from irspack import DenseSLIMRecommender
    from irspack.utils.id_mapping import retrieve_recommend_from_score

    rated = matrix(train.assign(rating=train.rating.map({3: 0.5, 4: 0.8, 5: 1})).dropna())
    users = np.flatnonzero(rated.getnnz(axis=1))
    seen = matrix(train)[users, : rated.shape[1]]

    def timed() -> Timed:
        scores = DenseSLIMRecommender(rated, reg=300).learn().get_score(users)
        scores[seen.nonzero()] = -np.inf
        found = retrieve_recommend_from_score(scores, [], 10, THREADS)
        rows = ((user, *pair) for user, pairs in zip(users, found, strict=True) for pair in pairs)
        return lambda: pd.DataFrame(rows, columns=["user", "item", "score"])

    return timed


def myfm(train: pd.DataFrame, test: pd.DataFrame) -> Timed:
    from myfm import MyFMRegressor

    users, items = (int(max(train[key].max(), test[key].max())) + 1 for key in ("user", "item"))

    def one_hot(rows: pd.DataFrame) -> sparse.csr_matrix:
        columns = np.column_stack([rows.user, users + rows["item"]]).ravel()
        return sparse.csr_matrix(
            (np.ones(len(columns)), columns, 2 * np.arange(len(rows) + 1)), (len(rows), users + items)
        )

    known, wanted = one_hot(train), one_hot(test)

    def timed() -> pd.DataFrame:
        model = MyFMRegressor(rank=16).fit(known, train.rating.to_numpy(float), n_iter=60, group_shapes=[users, items])
        return test.assign(prediction=model.predict(wanted, n_workers=THREADS).clip(1, 5))

    return timed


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
            "rp3beta/similaripy": rp3beta,
            "ease/irspack": ease,
            "bmf/myFM": myfm,
            "bpr/implicit": implicit_job("bpr"),
        }
    )
