"""From a comparison to a decision: the new columns, segments, the verdict, the gate and the cache."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import platformdirs
import pytest
from pandas.testing import assert_frame_equal
from scipy import stats

import recsure
from naive import random_frame
from recsure.evaluation import experiment, gate, judge, row_cache
from recsure.evaluation.significance import average
from recsure.models.popularity import Popular

pytestmark = pytest.mark.usefixtures("quick_judge")


@pytest.fixture(scope="module")
def few(films):
    """Training ratings, test ratings, and lists from a good recommender."""
    frame = films.to_frame().query("user.astype('int') <= 250")[["user", "item", "rating"]]
    train, test = frame.drop(frame.index[::5]), frame[::5]
    return train, test, recsure.Pipeline(ranker="ub").fit(recsure.load(train)).recommend_all()[["user", "item", "rank"]]


def compared(few, runs, **options):
    return recsure.compare(few[0], runs=runs, test=few[1], **options)


def test_the_figures_beyond_accuracy_equal_a_naive_version(few):
    train, test, run = few
    run = run[(run.user != "3") & ((run.user != "4") | (run["rank"] < 4))]
    row, listed = compared(few, {"run": run}).iloc[0], run[run.user.isin(test.user)]
    raters = train["item"].value_counts()
    times = listed["item"].value_counts().reindex(raters.index, fill_value=0).to_numpy()
    assert row.catalogue == pytest.approx(listed["item"].nunique() / len(raters))
    assert row.novelty == pytest.approx(-np.log2(listed["item"].map(raters) / train.user.nunique()).mean())
    assert row.gini == pytest.approx(np.abs(times[:, None] - times).mean() / 2 / times.mean())
    assert row.served == pytest.approx(1 - 2 / test.user.nunique())


def test_expected_dislikes_come_from_one_judge_and_punish_obscurity_and_silence(few, monkeypatch):
    built, build = [], judge.Judge.__init__
    monkeypatch.setattr(judge.Judge, "__init__", lambda *arguments: built.append(1) or build(*arguments))
    runs = {"run": few[2], "silent": few[2][few[2].user != "3"]}
    found = recsure.compare(few[0], "random", runs=runs, test=few[1], view="users").set_index(["recommender", "user"])
    means = found.groupby("recommender")[["expected_dislikes", "anti_relevant"]].mean()
    assert len(built) == 1
    assert means.expected_dislikes["random"] > 1.2 * means.expected_dislikes["run"]
    assert means.anti_relevant["random"] < means.anti_relevant["run"]
    assert found.expected_dislikes["silent", "3"] == 1
    assert found.expected_dislikes["silent", "5"] == found.expected_dislikes["run", "5"]


def test_for_a_sample_of_very_many_users_the_judge_learns_from_some(films, monkeypatch):
    def judged():
        return recsure.compare(films, ["bmf:sweeps=10", "pop", "random"], sample_users=60, view="users")

    expected, learned, examples = judged(), [], judge.examples
    monkeypatch.setattr(judge, "ENOUGH_RATINGS", len(films) // 3)
    monkeypatch.setattr(judge, "examples", lambda *given, **more: learned.append(given[0]) or examples(*given, **more))
    found = judged()
    assert len(films) // 3 <= len(learned[0]) < len(films) // 3 + films.by_user.counts.max()
    assert set(found.user) < set(learned[0].users.labels.to_pylist())
    assert found.expected_dislikes.corr(expected.expected_dislikes) > 0.8  # so each user got their own


def test_on_vast_sparse_data_the_judge_goes_by_averages(few, monkeypatch):
    monkeypatch.setattr(judge, "MANY_IDS", 0)
    monkeypatch.setattr(judge, "FEW_EACH", 1000)
    monkeypatch.setattr(judge, "Spec", None)
    found = recsure.compare(few[0], ["ub", "random"], test=few[1])
    assert 0 < found.expected_dislikes[0] < found.expected_dislikes[1]


def test_the_users_and_their_segments_add_up_to_the_whole(few):
    runs = {"run": few[2]}
    whole, users = compared(few, runs).iloc[0], compared(few, runs, view="users")
    parts = compared(few, runs, segment="activity")
    assert len(parts) == 4
    assert parts.small.all()
    assert parts.users.sum() == len(users) == whole.users
    for name, sizes in (
        ("ndcg", "users_relevant"),
        ("anti_map", "users_anti_relevant"),
        ("expected_dislikes", "users"),
    ):
        assert np.average(parts[name], weights=parts[sizes]) == pytest.approx(whole[name])
        assert users[name].mean() == pytest.approx(whole[name])


def test_a_segment_of_items_keeps_the_lists_and_counts_only_its_test_ratings(few, write):
    train, test, run = few
    genres = write(
        "item,title,genres\n" + "".join(f"{n},Film {n},All|{'Odd' * (n % 2) or 'Even'}\n" for n in range(901))
    )
    ratings = recsure.load(train, items=genres)
    found = recsure.compare(ratings, runs={"run": run}, test=test, segment="Genre").set_index("segment")
    alone = recsure.compare(train, runs={"run": run}, test=test[test["item"].astype(int) % 2 == 1]).iloc[0]
    columns = ["ndcg", "recall", "anti_ndcg", "users"]
    assert list(found.loc["Odd", columns]) == pytest.approx(list(alone[columns]))
    assert found.ndcg["All"] == compared(few, {"run": run}).ndcg[0]
    raters = train["item"].value_counts()
    head = raters.index[raters.cumsum() - raters < len(train) / 2]
    by_fame = compared(few, {"run": run}, segment="popularity").set_index("segment")
    assert by_fame.users["head"] == pytest.approx(test[test["item"].isin(head)].user.nunique(), abs=2)


def test_the_verdict_names_winners_ties_losers_and_segments(few, write):
    train, test, run = few
    liked = test[test.rating >= 4].assign(rank=0)[["user", "item", "rank"]]
    is_odd = liked.user.astype(int) % 4 == 0
    new = pd.concat([liked[~is_odd], run[run.user.astype(int) % 4 != 0]])
    people = write("user,plan\n" + "".join(f"{n},{'paid' if n % 4 else 'free'}\n" for n in range(1, 251)), "plans.csv")
    runs = {"old": run, "new": new, "twin": new, "backwards": run.assign(item=(900 - run["rank"]).astype(str))}
    table = recsure.compare(recsure.load(train, users=people), "pop", runs=runs, test=test, against="old")
    words = " ".join(table.attrs["verdict"])
    assert words.startswith("new finds the most")
    assert "The difference from twin is too small to call." in words
    assert "old annoys the least" in words
    assert "But new finds less than old for users with plan free." in words


def test_commands_say_when_a_model_is_poor(cli, few, write):
    path = write(few[0].to_csv(index=False))
    poor = "-k 3 --preset paper --sort prediction"
    result = cli(f"compare {path} -r knn -r pop {poor}")
    assert "Worse than listing the most popular items (pop): knn." in result.out
    assert max(map(len, result.out.splitlines())) <= 80
    assert "have no training rating" in result.err
    for line in (f"compare {path} -r knn {poor} --format csv", f"reliability {path} --measure paper {poor}"):
        assert "than user and item averages: knn" in cli(line).err


@pytest.mark.parametrize("metric", ["expected_dislikes:5%", "anti_ndcg", "anti_relevant", "disliked_of_judged:1%"])
def test_a_run_that_drops_users_or_items_never_passes(metric, few):
    run = few[2]
    runs = {"old": run, "same": run, "half": run[run.user.astype(int) % 2 == 0], "short": run[run["rank"] == 1]}
    found = compared(few, runs, require=[metric])
    assert list(found.verdict.fillna("")) == ["", "pass", "fail", "fail"]
    assert found.anti_relevant[2] < found.anti_relevant[0]


def test_the_gate_equals_a_paired_t_test(few):
    run = few[2]
    runs = {"old": run, "new": run.assign(rank=run["rank"].replace({6: 7, 7: 6}))}
    users = compared(few, runs, view="users").pivot(index="user", columns="recommender").ndcg.dropna()
    low = stats.ttest_rel(users.new, users.old).confidence_interval(0.9).low
    assert low < 0
    just_enough, too_little = (compared(few, runs, require=f"ndcg:{-low * by}").iloc[1] for by in (1.01, 0.99))
    assert (just_enough.verdict, too_little.verdict) == ("pass", "undecided")
    assert too_little.users_needed == pytest.approx(too_little.users, rel=0.15)
    share = -100 * low / users.old.mean()
    assert [compared(few, runs, require=f"ndcg:{share * by}%").verdict[1] for by in (1.01, 0.99)] == [
        "pass",
        "undecided",
    ]


@pytest.mark.parametrize("users", [200, 3000])
def test_a_model_that_is_worse_by_exactly_the_margin_seldom_passes(users, monkeypatch):
    """Most users' nDCG is 0 or unchanged, as in real comparisons."""
    random, passes = np.random.default_rng(0), 0
    row = {10: {"ndcg": 0.2, "users": users}}
    result = type("Result", (), {"rows": row, "problem": ""})
    for _ in range(1500):
        gains = (random.random(users) < 0.4) * random.normal(-0.01, 0.2, users)
        monkeypatch.setattr(gate, "gain_over", lambda *_, gains=gains: average([np.arange(users)], [gains]))
        passes += gate.Requirement.parse("ndcg:2%").decide(result, result, 10).verdict == "pass"
    assert 0.03 < passes / 1500 < 0.065


def test_the_exit_status_follows_the_gate(cli, write, few):
    line = f"compare {write(few[0].to_csv(index=False))} --format json --require ndcg:2%"
    better, worse = cli(f"{line} -r random -r ub"), cli(f"{line} -r ub -r random")
    assert (better.status, worse.status) == (0, 3)
    assert [row["verdict"] for row in json.loads(worse.out)] == [None, "fail"]
    assert "random fails against ub: ndcg is worse by" in worse.err


class TestCache:
    @pytest.fixture
    def fits(self, monkeypatch):
        """What has been computed."""
        names, run = [], experiment.run_on_fold
        monkeypatch.setattr(
            experiment, "run_on_fold", lambda models, *rest: names.append(rest[-1]) or run(models, *rest)
        )
        return names

    @property
    def files(self):
        return list((platformdirs.user_cache_path("recsure") / "rows").glob("*"))

    def test_only_what_is_new_is_computed(self, few, fits, monkeypatch):
        expected = recsure.compare(few[0], ["pop", "knn"])
        assert not self.files
        recsure.compare(few[0], "pop", cache=True)
        fits.clear()
        assert_frame_equal(recsure.compare(few[0], ["pop", "knn"], cache=True), expected, check_exact=True)
        assert fits == ["knn"]
        monkeypatch.setattr(judge.Judge, "__init__", None)
        assert_frame_equal(recsure.compare(few[0], ["pop", "knn"], cache=True), expected, check_exact=True)
        assert fits == ["knn"]
        assert {path.stat().st_mode & 0o077 for path in [*self.files, self.files[0].parent]} == {0}

    @pytest.mark.parametrize("change", [{"seed": 1}, {"k": 3}, {"at": 12}, {"relevant": 5}, {"split": "per-user"}, {}])
    def test_whatever_decides_a_row_is_in_its_key(self, change, fits):
        frame = random_frame()
        recsure.compare(frame, "knn", cache=True)
        changed = frame if change else frame.assign(rating=np.roll(frame.rating, 1))
        recsure.compare(changed, "knn", cache=True, **change)
        assert len(fits) == 2

    def test_own_models_and_failures_are_not_kept(self, paper, monkeypatch, cli):
        monkeypatch.setattr(Popular, "_learn", None)
        recsure.compare(paper, ["own_models.MeanRating", "pop"], cache=True)
        cli("compare sample:paper -r knn --no-cache")
        assert not self.files
        cli("tune sample:paper -r ub --grid k=1,2")
        assert len(self.files) == 3

    @pytest.mark.parametrize("damage", ["empty", "cut", "flipped", "swapped"])
    def test_damage_only_means_computing_again(self, damage, paper):
        expected = recsure.compare(paper, ["knn", "pop"], cache=True)
        contents = [path.read_bytes() for path in self.files]
        for path, own, other in zip(self.files, contents, contents[::-1], strict=True):
            flipped = own[:700] + bytes([own[700] ^ 1]) + own[701:]
            path.write_bytes({"empty": b"", "cut": own[:-40], "flipped": flipped, "swapped": other}[damage])
        assert_frame_equal(recsure.compare(paper, ["knn", "pop"], cache=True), expected)

    def test_it_is_bounded_and_may_be_unwritable(self, paper, monkeypatch, tmp_path):
        monkeypatch.setattr(row_cache, "MOST_BYTES", 4000)
        recsure.tune(paper, "ub", cache=True)
        assert 0 < sum(path.stat().st_size for path in self.files) <= 4000
        Path(tmp_path / "file").touch()
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "file"))
        assert recsure.compare(paper, "pop", cache=True).ndcg[0] > 0
