"""The contract that every registered model keeps, and that recsure keeps for a user's own."""

import pickle
import subprocess
import sys
from textwrap import dedent

import numpy as np
import pytest
from pandas.testing import assert_frame_equal

import recsure
from fitting import fitted, lists
from naive import random_frame
from recsure.data import profiles
from recsure.errors import CancelledError
from recsure.evaluation import Candidate, Comparison, Experiment, Protocol, Split, Standings
from recsure.models import KnnSettings, registered

QUICK = {"hkv": "hkv:iterations=3", "bpr": "bpr:iterations=5", "bmf": "bmf:sweeps=4"}
SPECS = [*(QUICK.get(name, name) for name in registered()), "own_models.MeanRating", "own_models.Careless"]
GUEST = {"1": 5, "2": 1, "3": 4, "30": 2, "31": 5}


@pytest.fixture(scope="module")
def cluster():
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, processes=False, protocol="tcp", dashboard_address=None
    ) as local:
        connected = recsure.Cluster(local.scheduler_address)
        yield connected
        connected.close()


@pytest.fixture(scope="module")
def few_films(films):
    return recsure.load(films.to_frame().query("user.str.len() < 3"))


def compared(ratings, spec):
    """Without the judge, which is the same for every model."""
    experiment = Experiment(Split(ratings, Protocol(folds=2)), KnnSettings())
    return Standings(list(experiment.score([Candidate.of(spec)])), experiment.split, [10]).table()


@pytest.mark.parametrize("spec", SPECS)
class TestContract:
    def test_lists_hold_only_candidates_once_and_are_not_padded(self, spec, gappy):
        """The users include one with no rating, and one with nothing left to rate."""
        found = lists(fitted(spec, gappy), gappy, 30)
        assert (found >= 0).any()
        for user, row in enumerate(found):
            items = list(row[row >= 0])
            assert list(row[: len(items)]) == items
            assert len(set(items)) == len(items)
            assert not set(items) & {1, *gappy.profiles(np.array([user])).rated.index}

    def test_threads_blocks_and_a_cluster_change_nothing(self, spec, few_films, cluster, monkeypatch):
        with recsure.Job(threads=1).running():
            alone = compared(few_films, spec)
        assert alone.note.isna().all()
        monkeypatch.setattr(profiles, "BLOCK_PROFILES", 40)
        for job in (recsure.Job(threads=3), recsure.Job(cluster=cluster)):
            with job.running():
                assert_frame_equal(compared(few_films, spec), alone, check_exact=True)

    def test_a_fitted_model_can_be_sent_to_another_process(self, spec, gappy):
        model = fitted(spec, gappy)
        assert np.array_equal(lists(pickle.loads(pickle.dumps(model)), gappy), lists(model, gappy))

    def test_a_cancelled_job_stops(self, spec, few_films):
        job = recsure.Job(on_progress=lambda doing, share: job.cancel())
        with job.running(), pytest.raises(CancelledError):
            recsure.compare(few_films, spec)

    def test_a_short_list_starts_the_long_one(self, spec, gappy):
        model = fitted(spec, gappy)
        assert np.array_equal(lists(model, gappy, 3), lists(model, gappy, 8)[:, :3])

    def test_the_test_ratings_change_no_list(self, spec):
        frame, found = random_frame(), []
        for test in (frame[::4], frame[::4].assign(rating=6 - frame.rating)):
            (comparison := Comparison(spec, test=test)).run(frame.drop(test.index))
            found += [result.folds[0].output.items for result in comparison.experiment.results.values()]
        assert np.array_equal(*found)

    def test_the_unit_of_the_ratings_changes_no_list(self, spec):
        if spec.startswith("own_models"):
            pytest.skip("a user's model is given the ratings as they are")
        for kind in ("stars", "from zero"):
            frame = random_frame(kind)
            usual, tiny = (recsure.load(frame.assign(rating=frame.rating * unit)) for unit in (1, 1e-9))
            assert np.mean(lists(fitted(spec, usual), usual, 5) == lists(fitted(spec, tiny), tiny, 5)) == 1

    def test_it_ranks_clicks_or_says_why_not(self, spec):
        clicks = recsure.load(random_frame()[["user", "item"]])
        row = recsure.compare(clicks, spec).iloc[0]
        assert "clicks have none" in row.note if spec.startswith("bmf") else row.ndcg > 0

    def test_it_ranks_for_a_guest_with_the_figures_of_knn(self, spec, films):
        model = recsure.UserKNN().fit(films)
        found = model.recommend(GUEST, 5, ranker=spec)
        everything = model.recommend(GUEST, 10**6).set_index("item").prediction
        assert len(found) == 5
        np.testing.assert_array_equal(found.prediction, everything.reindex(found["item"]))


@pytest.mark.parametrize("spec", ["knn", "wary", "bmf:sweeps=4", "ease", "rp3beta"])
def test_nobody_gets_nothing_or_nonsense(spec, films):
    pipeline = recsure.Pipeline.of(spec).fit(films)
    stranger, fan = pipeline.recommend({}), pipeline.recommend({"1": 5, "2": 5, "3": 5})
    items = recsure.inspect(films, "items").set_index("item")
    assert len(stranger) == len(fan) == 10
    assert stranger.note.str.contains("popular and liked").all()
    assert items.ratings[stranger["item"]].min() > items.ratings.quantile(0.9)
    assert items["mean"][stranger["item"]].min() > films.by_user.value.mean()


def test_a_spec_an_object_and_a_fitted_object_all_do(films):
    knn, hkv = recsure.UserKNN().fit(films), registered()["hkv"]
    expected = recsure.Pipeline(ranker="hkv:iterations=2").fit(films).recommend("5")
    for ranker in ("hkv:iterations=2", hkv(iterations=2), hkv(iterations=2).fit(films)):
        assert_frame_equal(knn.recommend("5", ranker=ranker), expected)
        assert_frame_equal(recsure.Pipeline(ranker=ranker).fit(films).recommend("5"), expected)


def test_a_new_model_is_one_new_file(tmp_path):
    (tmp_path / "extreme.py").write_text(
        dedent("""
        from recsure.models.base import Model, Scorer
        from recsure.models.registry import register
        from recsure.settings import Settings, number

        class ExtremeSettings(Settings):
            sign: float = number(1.0, "Which end comes first.")

        @register
        class Extreme(Model, Scorer):
            name, settings_type, description = "extreme", ExtremeSettings, "most or least rated"
            grid = {"sign": (-1, 1)}

            def _learn(self, ratings):
                self.scores = self.settings.sign * ratings.item_counts

            def score(self, profiles):
                return self.scores
        """)
    )
    script = f"""
        import asyncio, sys
        sys.path[:0] = {sys.path!r}
        import recsure.models
        recsure.models.__path__.append({str(tmp_path)!r})
        from driving import running
        from recsure_tui.cli.main import run

        async def add_it():
            async with running(size=(120, 50)) as app:
                await app.press("2", "a")
                print(app.text)
                await app.press(*["down"] * list(recsure.models.registered()).index("extreme"), "enter")
                print(app.text)

        run(["compare", "--help"])
        run(["tune", "sample:films", "-r", "extreme", "--format", "csv"])
        asyncio.run(add_it())
    """
    out = subprocess.run([sys.executable, "-c", dedent(script)], capture_output=True, text=True, check=True).stdout
    assert " ".join(out.split()).count("most or least rated") == 2
    assert "Which end comes first." in out
    assert [line.split(",")[0] for line in out.splitlines() if line.endswith(",test")] == ["extreme:sign=1"]
