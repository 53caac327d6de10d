"""A real scheduler and two worker processes, on loopback."""

import os
import signal
import socket

import pytest
from distributed import Client, LocalCluster
from pandas.testing import assert_frame_equal

import recsure
from recsure.data import profiles


@pytest.fixture(scope="module")
def local():
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None, silence_logs=60
    ) as local:
        yield local


@pytest.fixture
def cluster(local, monkeypatch):
    monkeypatch.setattr(profiles, "BLOCK_PROFILES", 20)
    local.wait_for_workers(2)
    cluster = recsure.Cluster(local.scheduler_address)
    yield cluster
    cluster.close()


@pytest.mark.parametrize(
    "job",
    [
        lambda ratings: recsure.UserKNN().fit(ratings).recommend_all(),
        lambda ratings: recsure.compare(ratings, ["knn", "ib", "hkv:iterations=2", "wary", "skyline"], folds=2),
        lambda ratings: recsure.compare(ratings, "ub"),
        lambda ratings: recsure.tune(ratings, "ub"),
        lambda ratings: recsure.study(ratings, ["paper", "naive"]),
    ],
    ids=["blocks", "folds", "one model", "grid", "study"],
)
def test_results_equal_the_local_ones(cluster, films, job):
    with recsure.Job(cluster=cluster).running():
        remote = job(films)
    assert cluster.bytes_sent
    assert_frame_equal(remote, job(films), check_exact=True)


def test_the_ratings_travel_once(cluster, films):
    with recsure.Job(cluster=cluster).running():
        recsure.compare(films, ["pop"], folds=2)
        first = cluster.bytes_sent
        recsure.compare(films, ["knn", "ub", "random"], folds=5)
    assert cluster.bytes_sent == first


def test_a_worker_may_die_midway(cluster, local, films):
    with Client(local, set_as_default=False) as client:
        victims = [min(client.run(os.getpid).values())]
    model = recsure.UserKNN().fit(films)

    def kill(doing, share):
        if share and share > 0.2 and victims:
            os.kill(victims.pop(), signal.SIGKILL)

    with recsure.Job(cluster=cluster, on_progress=kill).running():
        remote = model.recommend_all()
    assert not victims
    assert_frame_equal(remote, model.recommend_all(), check_exact=True)


def test_the_commands_take_a_scheduler(local, cli):
    line = "compare sample:paper -r pop -r knn --format csv"
    assert cli(line, "--scheduler", local.scheduler_address).rows == cli(line).rows
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        result = cli(line, "--scheduler", f"tcp://127.0.0.1:{closed.getsockname()[1]}")
    assert result.status == 2
    assert "no Dask scheduler answers" in result.err
