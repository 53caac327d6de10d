"""Splits, comparisons, runs and tuning."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import recsure
from naive import FIRST_VERSION, Naive, NaiveBaseline, random_frame
from recsure.evaluation import Comparison, Interrupted
from recsure.evaluation.folds import Split
from recsure.evaluation.mistakes import Mistakes
from recsure.evaluation.protocol import Protocol
from recsure.evaluation.results import winners
from recsure.models.knn.search import Search

pytestmark = pytest.mark.usefixtures("quick_judge")


def results(comparison):
    return comparison.experiment.standing(comparison.line_up)


def split_of(ratings, **settings):
    return Split(ratings, Protocol(**settings))


@pytest.mark.parametrize("split", ["random", "per-user"])
def test_folds_test_every_rating_once(films, split):
    marks = np.array([split_of(films, folds=5, split=split).is_test(n) for n in range(5)])
    assert (marks.sum(axis=0) == 1).all()
    assert np.ptp(marks.sum(axis=1)) <= 1
    assert (np.ptp([films.by_user.sums(each) for each in marks], axis=0).max() <= 1) == (split == "per-user")


def test_hold_outs(films):
    assert split_of(films).is_test(0).sum() == round(0.2 * len(films))
    assert (split_of(films).is_test(0) != split_of(films, seed=1).is_test(0)).any()
    per_user = films.by_user.sums(split_of(films, split="per-user", holdout=0.3).is_test(0))
    assert np.abs(per_user - 0.3 * films.by_user.counts).max() <= 0.5 + 1e-9
    latest = split_of(films, split="time").is_test(0)
    assert films.time[latest].min() > films.time[~latest].max()
    assert latest.mean() == pytest.approx(0.2, abs=1e-3)


def test_leave_one_out_takes_each_users_latest_or_a_seeded_one(films):
    is_test, rows = split_of(films, split="leave-one-out").is_test(0), films.by_user
    assert (rows.sums(is_test) == 1).all()
    assert np.array_equal(films.time[is_test], rows.reduce(np.maximum, films.time))
    timeless = recsure.load(pd.concat([random_frame(), pd.DataFrame({"user": ["once"], "item": "0", "rating": 3})]))
    first, other = (split_of(timeless, split="leave-one-out", seed=seed).is_test(0) for seed in (0, 1))
    assert list(timeless.by_user.sums(first)) == [1] * 25 + [0]
    assert (first != other).any()


def test_shuffled_rows_give_the_same_comparison():
    frame = random_frame()
    assert_frame_equal(*(recsure.compare(each, ["knn", "random"], folds=3) for each in (frame, frame[::-1])))


def test_accuracy_equals_the_reference():
    frame = random_frame(density=0.3)
    test, train = frame[::5], frame.drop(frame.index[::5])
    knn, baseline = Naive(train, k=3), NaiveBaseline(train)
    errors = np.array(
        [(knn.prediction(u, i) - r, np.clip(baseline.centre(u, i), 1, 5) - r) for u, i, r in test.to_numpy()]
    )
    made = errors[~np.isnan(errors[:, 0])]
    row = recsure.compare(train, "knn:k=3", test=test, **FIRST_VERSION).iloc[0]
    assert 0 < row.coverage == len(made) / len(test) < 1
    assert [row.mae, row.baseline_mae, row.rmse] == pytest.approx(
        [*np.abs(made).mean(axis=0), np.sqrt(np.mean(made[:, 0] ** 2))]
    )


def test_rows_follow_the_request_and_state_the_protocol(films):
    found = recsure.compare(
        films, ["pop", recsure.UserKNN(k=50), "knn"], at=(10, 5), k=50, sample_users=100, relevant=5
    )
    assert list(zip(found.recommender, found["at"], strict=True)) == [
        (r, n) for r in ("pop", "knn:k=50", "knn") for n in (10, 5)
    ]
    assert found.ndcg[2] == found.ndcg[4]
    assert set(found.users) == {100}
    assert all(
        words in found.protocol[0] for words in ("random 20%", "100 users", "seed 0", "≥ 5", "≤ 2", "candidates")
    )


def test_pairs_in_both_sets_leave_training_and_the_scale_covers_both(notes):
    frame = random_frame()
    test = pd.concat([frame[:30], pd.DataFrame({"user": ["new"], "item": ["0"], "rating": [0.0]})])
    both = Split(recsure.load(frame), Protocol(test="test"), test)
    assert "30 pairs" in " ".join(notes)
    assert len(both.fold(0).train) == len(frame) - 30
    assert str(both.ratings.scale) == "0:5"


def test_counts_are_converted_over_training_and_test_together():
    train = recsure.load(pd.DataFrame({"user": "a", "item": ["x", "y"], "plays": [50, 100]}), counts=True)
    both = Split(train, Protocol(test="test"), pd.DataFrame({"user": ["a"], "item": ["z"], "plays": [200]}))
    assert list(both.ratings.by_user.value) == [2, 3, 5]


def test_skylines_bound_the_metrics_and_never_win(films):
    comparison = Comparison(["skyline", "anti-skyline", "pop", "random", "wary"])
    best, worst, pop, random, wary = comparison.run(films).itertuples()
    assert (best.ndcg, best.anti_ndcg, best.unknown) == pytest.approx((1, 1, 0))
    assert (worst.ndcg, worst.anti_ndcg) == pytest.approx((0, 0))
    assert (pop.against, np.isnan(best.ndcg_p), wary.ndcg_p < 0.001) == ("pop", True, True)
    assert random.anti_ndcg > wary.anti_ndcg
    assert [winners(results(comparison), 10)[name] for name in ("ndcg", "anti_ndcg")] == [[4], [4]]


def test_a_failure_or_an_interruption_keeps_the_other_rows(paper, notes):
    found = recsure.compare(paper, ["pop", "own_models.Broken", "random"])
    assert list(found.ndcg.notna()) == [True, False, True]
    assert "RuntimeError: [/x] broke" in found.note[1]
    with pytest.raises(Interrupted) as caught:
        recsure.compare(paper, ["pop", "own_models.Impatient", "random"])
    assert list(caught.value.rows.recommender) == ["pop"]


@pytest.mark.parametrize(
    "spec, message",
    [
        ("svd", "use .*knn, pop, random, .*ub"),
        ("ub:n=3", "similarity, k"),
        ("knn:k=0", "at least 1"),
        ("knn:k", "name=value"),
        ("no.Such", "cannot load"),
    ],
)
def test_a_bad_spec_is_refused_before_any_work(spec, message):
    with pytest.raises(recsure.InputError, match=message):
        recsure.compare("a file that is never opened", ["pop", spec])


@pytest.mark.parametrize(
    "run",
    [
        "user,item,rank,score\nu,c,9,9\nu,a,1,0\nu,b,2,1\nu,b,3,1\nu,x,0,5\nghost,a,1,1\n",
        "item;user;score\nc;u;0,5\nb;u;2\nb;u;1\na;u;2\nx;u;7\na;ghost;1\n",
        "u Q0 c 1 0.1 tag\nu Q0 b 2 0.5 tag\nu Q0 b 3 0.4 tag\nu Q0 a 4 0.9 tag\nu Q0 x 5 1 tag\nghost Q0 a 1 1 tag\n",
    ],
    ids=["ranks win", "ties go by id", "trec goes by score"],
)
def test_runs_are_ordered_cleaned_and_counted(run, write, notes):
    train, test = write("user,item,rating\nu,x,1\nv,x,5\n"), write("user,item,rating\nu,b,5\nv,a,1\n", "test.csv")
    found = recsure.compare(train, runs={"mine": write(run, "run.txt")}, test=test, at=2).iloc[0]
    assert (found.recommender, found.mrr) == ("mine", 0.5)
    assert "missing users: 1; extra users ignored: 1; repeats dropped: 1; already rated items dropped: 1" in " ".join(
        notes
    )


def test_a_model_that_saw_the_test_ratings_cannot_be_judged(films, notes):
    run, frame = recsure.UserKNN().fit(films).recommend_all(), films.to_frame()
    found = recsure.compare(frame.drop(frame.index[::5]), runs={"live": run}, test=frame[::5])
    assert all(words in found.note[0] for words in ("cannot be judged", "recsure split", "later ratings"))
    with pytest.raises(recsure.InputError, match="needs `test=`"):
        recsure.compare(films, runs={"live": run})


def test_mistakes_add_up_to_the_share(films):
    comparison = Comparison("pop")
    row = comparison.run(films).iloc[0]
    mistakes = Mistakes(results(comparison)[0], split_of(films), 10)
    users, items = mistakes.users(), mistakes.items()
    assert users.disliked.sum() == items.disliked.sum() == round(row.anti_relevant * 10 * row.users)
    assert len(mistakes.users(items["item"][0])) == items.disliked[0]
    assert (mistakes.marked_list(users.number.iloc[0])["class"] == "anti-relevant").sum() == users.disliked.max()


def test_an_option_that_applies_to_nothing_gets_a_note(paper, notes):
    recsure.compare(paper, ["ub", "knn:shrink=3"], k=3)
    assert not [note for note in notes if "Ignored" in note]
    recsure.compare(paper, "ub", k=3)
    assert [note for note in notes if note.startswith("Ignored: `k=`")]


def test_each_recommender_is_tuned(films):
    both = recsure.tune(films, ["ub", "ib"], {"k": [2, 50]})
    alone = pd.concat([recsure.tune(films, name, {"k": [2, 50]}) for name in ("ub", "ib")], ignore_index=True)
    assert_frame_equal(both, alone)


def test_tuning_never_sees_the_test_ratings(films):
    frame = films.to_frame()
    train, test = frame.drop(frame.index[::5]), frame[::5]
    found, mirrored = (
        recsure.tune(train, "ub", {"k": [2, 50]}, test=t) for t in (test, test.assign(rating=6 - test.rating))
    )
    assert list(zip(found.recommender, found.stage, strict=True)) == [
        ("ub:k=50", "validation"),
        ("ub:k=2", "validation"),
        ("ub:k=50", "test"),
    ]
    assert_frame_equal(found[:2], mirrored[:2])
    assert found.ndcg[2] == recsure.compare(train, "ub:k=50", test=test, at=5).ndcg[0] != mirrored.ndcg[2]


@pytest.mark.parametrize("name", ["ub", "ib"])
def test_one_search_serves_every_k(name, films, monkeypatch):
    searched, find = set(), Search._find
    monkeypatch.setattr(Search, "_find", lambda self, profiles, k: searched.add(k) or find(self, profiles, k))
    found = recsure.tune(films, f"{name}:similarity=cosine")
    assert len(found) == 12
    assert searched <= {100, int(found.recommender[0].rpartition("=")[2])}
    alone = recsure.tune(films, f"{name}:similarity=cosine", {"k": 5})
    assert alone.ndcg[0] == found.set_index("recommender").ndcg[alone.recommender[0]]
