"""Each fast path gives what the plain way gives, on inputs large enough to take it."""

from itertools import product

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

import recsure
from naive import FIRST_VERSION, Naive, NaiveBaseline, long_tailed, random_frame
from recsure._runtime.top import best_of, top_rows
from recsure.data import sparse
from recsure.data.profiles import Profiles
from recsure.data.scale import Scale
from recsure.io import delimited, limits, pieces
from recsure.models.knn import contenders, mutual, nearest_items, offset, search, shortlist
from recsure.models.knn.likely import appeal, exposure
from recsure.models.knn.settings import ORDERS
from recsure.uncertainty.measures import Constants, gamma, paper_bounds


@pytest.fixture(autouse=True)
def kernels(monkeypatch):
    """Whether kernels answer would otherwise depend on which tests have loaded them."""
    monkeypatch.setattr(Profiles, "can_do_without", lambda *_: False)


RATERS = st.lists(st.tuples(st.floats(1e-9, 1), st.floats(-4, 4) | st.sampled_from([-2, 2])), min_size=1, max_size=6)


@settings(max_examples=400)
@given(RATERS, st.floats(1e-3, 100), st.floats(0, 5))
def test_the_bounds_enclose_the_papers_reliability(raters, s_median, v_median):
    weights, deviations = np.array(raters).T
    support, pull, squares = weights.sum(), weights @ deviations, weights @ deviations**2
    variance = weights @ (deviations - pull / support) ** 2 / support
    exponent, f_s = gamma(v_median, Scale(1, 5)), support / (support + s_median)
    f_v = (1 - variance * (variance >= 16e-12) / 4) ** exponent if variance < 4 * (1 - 1e-12) else 0
    with np.errstate(all="ignore"):  # as in a kernel
        low, high = paper_bounds(support, pull, squares, 16.0, Constants(s_median, v_median, exponent))
    assert low - 1e-12 <= (f_s * f_v**f_s) ** (1 / (1 + f_s)) <= high + 1e-12


def by_sorting_everything(model, frame, n):
    pairs = pd.DataFrame(product(frame.user.unique(), frame["item"].unique()), columns=["user", "item"])
    found = model.predict(pairs).merge(frame, how="left")
    found = found[found.rating.isna() & found.prediction.notna()]
    found = found[found.reliability >= model.settings.min_reliability]
    pivot = found.user.map(frame.groupby("user").rating.mean()).clip(upper=model.ratings.scale.mid)
    found = found.assign(balanced=found.reliability**2 * (found.prediction - pivot), number=-found["item"].astype(int))
    likely, items = model.knn.predictor.likely, found["item"].map(model.ratings.items.number)
    exposed = exposure(found.support, likely.prior[items], likely.lift[items])
    found = found.assign(likely=exposed * appeal(model.ratings, found.prediction.to_numpy()))
    keys = list(dict.fromkeys([model.settings.sort, "reliability", "prediction", "number"]))
    return found.round(9).sort_values(keys, ascending=False).groupby("user").head(n).groupby("user")["item"].agg(list)


OWN = recsure.Measure([recsure.Factor("raters", lambda evidence: evidence.raters, positive=False)], "paper")
MODELS = {
    "default": {},
    "ties": {"similarity": "jaccard", "k": 2},
    "mean": {"similarity": "pearson", "centre": "mean"},
    "filtered": {"min_reliability": 0.55},
    "steep": {"v_median": 1e-3},
    "flat": {"v_median": 3.99, "s_median": 50},
    "own measure of the same name": {"measure": OWN},
}


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("sort", ORDERS)
def test_the_shortlist_loses_nothing(sort, model):
    frame = random_frame("stars", 5, users=60, items=500, density=0.15)
    model = recsure.UserKNN(sort=sort, **MODELS[model]).fit(recsure.load(frame))
    found = model.recommend_all(7).groupby("user")["item"].agg(list)
    assert len(found) > 30
    assert dict(found) == dict(by_sorting_everything(model, frame, 7))


@pytest.mark.parametrize("k", [1, 30])
def test_famous_items_stand_in_for_all_that_no_neighbour_rated(k):
    frame = long_tailed("stars", 80, 3000, 8)
    model = recsure.UserKNN(k=k).fit(recsure.load(frame))
    found = model.recommend_all(7)
    assert (found.raters == 0).any()
    assert dict(found.groupby("user")["item"].agg(list)) == dict(by_sorting_everything(model, frame, 7))


@pytest.mark.parametrize("kind", ["stars", "half stars", "continuous"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        FIRST_VERSION,
        {"min_reliability": 0.5},
        *({"similarity": name} for name in ("constrained", "jmsd", "cosine")),
    ],
    ids=str,
)
def test_numpy_gives_the_same_bits_as_the_kernels(options, kind, monkeypatch):
    frame = pd.concat([random_frame(kind, users=40, items=30), long_tailed(kind, 90, 200, 3)])
    frame = frame.drop_duplicates(["user", "item"])
    guests = {"1": 2, "2": 4, "3": 5, "7": 1}, {"1": 2.2, "2": 3.9, "3": 4.7}

    def answers():
        model = recsure.UserKNN(k=15, **options).fit(recsure.load(frame))
        users = *map(str, range(0, 90, 9)), *guests
        return [model.predict(frame), *map(model.neighbours, users), *map(model.recommend, users)]

    expected = answers()
    monkeypatch.setattr(Profiles, "can_do_without", lambda *_: True)
    for found, answer in zip(answers(), expected, strict=True):
        assert_frame_equal(found, answer, check_exact=True)


def all_neighbours(frame, k, **options):
    ratings = recsure.load(frame, scale=(frame.rating.min(), frame.rating.max()))
    predictor = recsure.UserKNN(k=k, **options).fit(ratings).knn.predictor
    found = predictor.neighbours(ratings.profiles(np.arange(len(ratings.users))))
    return [each.tolist() for each in (*found.nearest.arrays, found.overlap)]


def spy_on(monkeypatch, module, name):
    calls, function = [], getattr(module, name)
    monkeypatch.setattr(module, name, lambda *arguments: calls.append(1) or function(*arguments))
    return calls


@pytest.mark.parametrize("k", [1, 7, 5000])
@pytest.mark.parametrize("kind", ["stars", "half stars", "two values"])
@pytest.mark.parametrize("shape", [(300, 40, 12), (3000, 2000, 3)], ids=["most meet", "few meet"])
def test_a_rough_cosine_rules_out_none_of_the_nearest(shape, kind, k, monkeypatch):
    frame, options = long_tailed(kind, *shape), {"similarity": "cosine", "min_overlap": 1, "shrink": 0}
    calls = spy_on(monkeypatch, search.DotRoom, "of")
    found = all_neighbours(frame, k, **options)
    assert calls
    monkeypatch.setattr(search, "dots_for", lambda *_: None)
    assert found == all_neighbours(frame, k, **options)


def always_mutual(monkeypatch):
    for name, limit in (("LEAST_CO_RATINGS", 0), ("FOR_PAIR", 0), ("FOR_NEIGHBOUR", 0), ("MOST_FROM_HUBS", 1)):
        monkeypatch.setattr(mutual, name, limit)


@given(st.integers(0, 2**32), st.sampled_from([0, 0.2, 1]), st.sampled_from([100, 2**15, 2**18 + 5]))
@settings(max_examples=12)
def test_marked_entries_are_those_of_a_mask(seed, share, length):
    random = np.random.default_rng(seed)
    keep, arrays = random.random(length) < share, (random.random(length), np.arange(length, dtype=np.uint32))
    for found, array in zip(sparse.marked(keep, *arrays), arrays, strict=True):
        np.testing.assert_array_equal(found, array[keep], strict=True)


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("k", [1, 7, 500])
@pytest.mark.parametrize("kind", ["stars", "half stars", "two values"])
@pytest.mark.parametrize("shape", [(300, 40, 12), (150, 3000, 30)], ids=["most meet", "ties and unrated items"])
def test_meeting_each_pair_of_items_once_finds_the_same_neighbours(shape, kind, k, threads, monkeypatch):
    frame = long_tailed(kind, *shape)
    ratings = recsure.load(frame, scale=(frame.rating.min(), frame.rating.max()))
    ratings = ratings.where(np.arange(len(ratings)) % 5 > 0)
    always_mutual(monkeypatch)
    with recsure.Job(threads=threads).running():
        found = mutual.nearest_items(ratings, k)
    expected = search.Search(ratings, search.Similarity("cosine", of_items=True)).neighbours_of_all(k)
    for a, b in zip(*((*each.nearest.arrays, each.overlap) for each in (found, expected)), strict=True):
        assert np.array_equal(a, b)


@pytest.mark.parametrize("kind", ["stars", "thirds", "continuous"])
def test_ib_lists_the_same_whichever_way_it_finds_neighbours(kind, monkeypatch):
    frame = random_frame(kind, users=60, items=50)
    expected = recsure.Pipeline(ranker="ib").fit(recsure.load(frame)).recommend_all(5)
    always_mutual(monkeypatch)
    calls = spy_on(monkeypatch, mutual, "_best_of")
    assert_frame_equal(
        recsure.Pipeline(ranker="ib").fit(recsure.load(frame)).recommend_all(5), expected, check_exact=True
    )
    assert bool(calls) == (kind == "stars")


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("similarity", ["cosine", "jaccard", "pearson"])
@pytest.mark.parametrize("kind", ["stars", "continuous"])
def test_ib_answers_the_same_with_neighbours_found_on_demand(kind, similarity, threads, monkeypatch):
    frame = long_tailed(kind, 300, 400, 8)
    monkeypatch.setattr("recsure.data.profiles.BLOCK_PROFILES", 16)

    def answers():
        ratings = recsure.load(frame)
        models = [recsure.Pipeline(ranker=f"ib:similarity={similarity},k={k}").fit(ratings) for k in (4, 900, 2)]
        profile, guest = ratings.profile("7"), dict.fromkeys(frame.item[:3], frame.rating.max())
        with recsure.Job(threads).running():
            parts = [pd.DataFrame([each.ranker.contributions(profile, n) for n in range(99)]) for each in models]
            return [*parts, *(each.recommend(guest) for each in models), *(each.recommend_all(5) for each in models)]

    expected = answers()
    monkeypatch.setattr(nearest_items, "LARGE_CATALOGUE", 0)
    calls = spy_on(monkeypatch, search.Search, "neighbours_of")
    for found, answer in zip(answers(), expected, strict=True):
        assert_frame_equal(found, answer, check_exact=True)
    assert calls


@pytest.mark.parametrize("hit", [False, True])
@pytest.mark.parametrize("kind", ["stars", "continuous"])
@pytest.mark.parametrize(
    "options",
    [{}, FIRST_VERSION, {"similarity": "msd"}, *({"similarity": s, "min_overlap": 1} for s in ("cosine", "jaccard"))],
    ids=str,
)
def test_the_nearest_are_among_the_contenders(options, kind, hit, monkeypatch):
    frame = long_tailed(kind, 2000, 150, 2, hit)
    monkeypatch.setattr(search, "LEAST_SPARED", np.inf)
    expected = all_neighbours(frame, 5, **options)
    monkeypatch.setattr(search, "LEAST_SPARED", 0)
    monkeypatch.setattr(search, "SPARED_PER_RATING", 0)
    calls = spy_on(monkeypatch, contenders, "contenders")
    assert all_neighbours(frame, 5, **options) == expected
    assert calls


def test_similarities_shrunk_into_ties_still_go_by_id(monkeypatch):
    frame, options = long_tailed("stars", 2000, 150, 2), {"similarity": "cosine", "min_overlap": 1, "shrink": 1e8}
    monkeypatch.setattr(search, "LEAST_SPARED", np.inf)
    expected = all_neighbours(frame, 5, **options)
    monkeypatch.setattr(search, "LEAST_SPARED", 0)
    monkeypatch.setattr(search, "SPARED_PER_RATING", 0)
    assert all_neighbours(frame, 5, **options) == expected


@pytest.mark.parametrize("similarity", ["blend", "pearson"])
@pytest.mark.parametrize("kind", ["stars", "half stars", "two values", "thirds"])
def test_residuals_by_level_equal_the_naive_ones(kind, similarity):
    frame = random_frame(kind, users=20, items=40, density=0.6)
    model = recsure.UserKNN(similarity=similarity, min_overlap=1).fit(recsure.load(frame))
    reference = NaiveBaseline(frame, similarity=similarity, min_overlap=1)
    for user in reference.of:
        expected = {v: s for v, s, _ in reference.neighbours(user)}
        assert dict(model.neighbours(user).iloc[:, :2].to_numpy()) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("items", [offset.MOST_ITEMS, offset.MOST_ITEMS + 200])
def test_the_longest_profiles_that_disagree_most_do_not_overflow(items, monkeypatch):
    user, item = np.divmod(np.arange(3 * items), items)
    rating = np.where(user == 0, 20, item % 2 * (user - 1) + (item % 97 == 0))
    frame = pd.DataFrame({"user": user.astype(str), "item": item.astype(str), "rating": rating})
    found = all_neighbours(frame, 2)
    monkeypatch.setattr(offset, "MOST_ITEMS", 0)
    expected = all_neighbours(frame, 2)
    assert found[3] == expected[3] != []
    assert found[2] == pytest.approx(expected[2], abs=1e-9)


def test_sums_of_many_rows_have_the_same_bits_as_those_of_few(films, monkeypatch):
    per_item = np.random.default_rng(0).normal(size=len(films.items))
    monkeypatch.setattr(sparse, "SUMMED_AT_ONCE", 1000)
    monkeypatch.setattr(sparse, "WORTH_A_THREAD", 9000)
    found = films.by_user.sums_of(per_item)
    monkeypatch.setattr(sparse, "FEW", np.inf)
    assert found.tolist() == films.by_user.sums_of(per_item).tolist()


def test_a_shortlist_that_fills_up_goes_on_where_it_stopped(films):
    model = recsure.UserKNN(sort="prediction").fit(films)
    everything = model.recommend_all(10**6)
    assert len(everything) > 3 * shortlist.KEPT_AT_ONCE
    assert_frame_equal(everything[everything["rank"] <= 5].reset_index(drop=True), model.recommend_all(5))


@pytest.mark.parametrize("kind", ["stars", "half stars", "two values"])
def test_spearman_from_tables_equals_spearman_from_ranks(kind, monkeypatch):
    frame = random_frame(kind, users=40, items=300, density=0.6)
    profiles = [*frame.user.unique(), {str(item): item / 40 + 1 for item in range(40) if kind != "two values"} or "0"]
    crossed = recsure.UserKNN(similarity="spearman").fit(recsure.load(frame))
    expected = [crossed.neighbours(each) for each in profiles]
    monkeypatch.setattr(search, "tables_for", lambda *_: None)
    ranked = recsure.UserKNN(similarity="spearman").fit(recsure.load(frame))
    for profile, neighbours in zip(profiles, expected, strict=True):
        assert_frame_equal(ranked.neighbours(profile), neighbours, atol=1e-12, rtol=0)
    assert list(expected[0].neighbour) == [v for v, _, _ in Naive(frame, "spearman").neighbours("0")]


@pytest.mark.parametrize("similarity", ["pearson", "jmsd"])
def test_light_and_heavy_users_side_by_side(similarity):
    light = random_frame("continuous", users=150, items=60, density=0.06)
    heavy = random_frame("continuous", 1, users=150, items=60, density=0.9).query("user in ['3', '70']")
    frame = pd.concat([light, heavy]).drop_duplicates(["user", "item"])
    scale = -10, 10
    model = recsure.UserKNN(similarity=similarity, centre="mean").fit(recsure.load(frame, scale=scale))
    reference = Naive(frame, similarity, scale=scale)
    for user in reference.of:
        expected = {v: s for v, s, _ in reference.neighbours(user)}
        assert dict(model.neighbours(user).iloc[:, :2].to_numpy()) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("n", [1, 10, 200, 700, 6000])
@pytest.mark.parametrize("shape", ["random", "rising", "tied", "nearly tied", "periodic", "mostly barred"])
def test_the_top_of_a_long_row_equals_a_full_sort(shape, n):
    random, size = np.random.default_rng(n), 5000
    first = {
        "random": random.standard_cauchy(size),
        "rising": np.arange(size) / 7,
        "tied": random.integers(0, 4, size) / 3,
        "nearly tied": 4 + random.integers(0, 300, size) * 2e-10 + 1e-11,
        "periodic": (np.arange(size) % (4 * n + 64 + size // 64) == 3) + random.random(size) / 2,
        "mostly barred": np.where(random.random(size) < 0.02, random.normal(size=size), -np.inf),
    }[shape]
    second, ids = random.integers(0, 3, size).astype(float), random.permutation(size).astype(np.uint32)
    expected = np.lexsort((ids, -second, -np.rint(first * 1e9)))[: min(n, np.isfinite(first).sum())]
    assert list(top_rows(np.array([0, size, size]), ids, n, first, second)[0]) == [*expected, *[-1] * n][:n]
    assert list(best_of((first, second), ids, -np.inf, n)) == list(expected)


@given(st.lists(st.lists(st.text(":a1", min_size=1, max_size=4), min_size=2, max_size=2), min_size=1, max_size=3))
def test_double_colons_are_split_as_by_python(rows):
    lines = ["::".join(row) for row in rows]
    expected = [line.split("::") for line in lines]
    try:
        columns = pieces._split("\n".join(lines).encode(), "::", 2)
    except pa.ArrowInvalid:
        assert any(len(cells) != 2 for cells in expected)
    else:
        assert list(map(list, zip(*(column.to_pylist() for column in columns), strict=True))) == expected


@pytest.mark.parametrize("late", ['"7\n7",3,4\n', "7,3\n", ""], ids=["quoted break", "short row", "plain"])
def test_threads_read_what_one_thread_reads(late, monkeypatch):
    monkeypatch.setattr(limits, "LINE_BYTES", 200)
    monkeypatch.setattr(delimited, "HEAD_BYTES", 100)
    rows = [f"{n % 37},{n % 41},{n % 5 + 1}\n" + late * (n > 50 and n % 9 == 0) for n in range(500)]
    found = []
    for threads in (1, 2):
        with recsure.Job(threads, on_note=lambda note: None).running():
            found.append(recsure.load(('"user","item","rating"\n' + "".join(rows)).encode(), skip_bad_rows=True))
    assert len(found[0]) >= 500
    assert (found[0].checksum, found[0].origin.facts) == (found[1].checksum, found[1].origin.facts)


@given(st.integers(0, 99), st.sampled_from([0.02, 0.5]))
def test_ratings_by_item_are_the_transpose(seed, density):
    ratings = recsure.load(random_frame("stars", seed, 40, 30, density), scale=(1, 5))
    rows, columns = ratings.by_user, ratings.by_item
    order = np.argsort(rows.index, kind="stable")
    assert list(columns.counts) == list(np.bincount(rows.index))
    assert list(columns.index) == list(rows.spread(np.arange(len(rows)))[order])
    assert list(columns.value) == list(rows.value[order])
