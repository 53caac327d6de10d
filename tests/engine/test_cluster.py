"""A real scheduler and two worker processes, on loopback."""

import gc
import os
import signal
import socket
import subprocess
import sys
import time

import dask.config
import numpy as np
import pytest
from distributed import Client, LocalCluster
from pandas.testing import assert_frame_equal

import recsure
from recsure._runtime import cluster as remote_work
from recsure._runtime import work
from recsure.data import profiles
from recsure.models.knn.nearest_items import OnDemand

LOOPBACK = {
    "threads_per_worker": 1,
    "host": "127.0.0.1",
    "dashboard_address": "127.0.0.1:0",
    "scheduler_kwargs": {"dashboard": False},
    "silence_logs": 60,
}


@pytest.fixture(scope="module")
def local():
    # A LocalCluster gives up a worker for good if it happens to be down again 15 seconds after a loss.
    patient = dask.config.set({"distributed.deploy.lost-worker-timeout": "1h"})
    with patient, LocalCluster(n_workers=2, **LOOPBACK) as local:
        yield local


@pytest.fixture
def cluster(local, monkeypatch):
    monkeypatch.setattr(profiles, "BLOCK_PROFILES", 40)
    local.wait_for_workers(2, timeout=60)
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
@pytest.mark.usefixtures("quick_judge")
def test_results_equal_the_local_ones(cluster, films, job):
    with recsure.Job(cluster=cluster).running():
        remote = job(films)
    assert cluster.bytes_sent
    assert_frame_equal(remote, job(films), check_exact=True)


@pytest.mark.usefixtures("quick_judge")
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


def kill_workers(local, count):
    """End that many of this cluster's workers, first those that hold data. Their nannies start others."""
    with Client(local, set_as_default=False) as client:
        held, pids = client.has_what(), client.run(os.getpid)
    for address in sorted(pids, key=lambda address: -len(held[address]))[:count]:
        os.kill(pids[address], signal.SIGKILL)


def until(is_so):
    deadline = time.monotonic() + 60
    while not is_so():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.parametrize("lost", [1, 2], ids=["one", "all"])
@pytest.mark.parametrize("when", ["idle", "midway"])
def test_inputs_outlive_their_workers(cluster, local, when, lost):
    values = np.random.default_rng(0).random((40, 1000))

    def sums():
        return work.map_blocks(lambda values, row: values[row].sum(), values, range(40))

    with recsure.Job(cluster=cluster).running():
        running = sums()
        found = [next(running) for _ in range(40 if when == "idle" else 10)]
        local.loop.add_callback(local.scheduler.extensions["amm"].run_once)  # thins the copies, as idling does
        kill_workers(local, lost)
        found += running
        assert found == list(sums()) == [row.sum() for row in values]
    assert cluster.bytes_sent == values.nbytes


def test_an_input_is_made_again_though_a_worker_drops_the_order(cluster, local, monkeypatch):
    """Dask's own race is too rare for a test, so here the surviving worker drops the first order on purpose."""

    def drop_one_order(dask_worker):
        obey = dask_worker.stream_handlers["compute-task"]

        def drop(**order):
            if order["key"].startswith("asanyarray"):
                dask_worker.stream_handlers["compute-task"] = obey
            else:
                obey(**order)

        dask_worker.stream_handlers["compute-task"] = drop

    monkeypatch.setattr(remote_work, "STALL_SECONDS", 0.5)
    monkeypatch.setattr(local.scheduler.extensions["stealing"], "move_task_request", lambda *task_and_workers: None)
    values = np.arange(10**5)
    held = cluster._once(values)
    until(held.done)
    with Client(local, set_as_default=False) as client:
        (holder,) = client.who_has()[held.key]
        pids = client.run(os.getpid)
        client.run(drop_one_order, workers=list(pids.keys() - {holder}))
    os.kill(pids[holder], signal.SIGKILL)
    until(lambda: held.status == "lost")
    deadline = time.monotonic() + 60
    with recsure.Job(cluster=cluster, must_wait=lambda: time.monotonic() > deadline and pytest.fail("stuck")).running():
        assert list(work.map_blocks(np.take, values, [3, 4])) == [3, 4]
    assert cluster.bytes_sent == values.nbytes


def test_every_worker_gets_blocks_and_opens_the_inputs_once(cluster):
    def count(seen, block):
        seen.append(block)
        return os.getpid(), len(seen)

    with recsure.Job(cluster=cluster).running():
        found = list(work.map_blocks(count, [], range(30)))
    assert len(dict(found)) == 2
    assert min(dict(found).values()) > 1


def test_the_workers_keep_nothing_after_a_job(cluster, local):
    with recsure.Job(cluster=cluster).running():
        assert list(work.map_blocks(np.take, np.arange(10**5), [3, 4])) == [3, 4]
    until(lambda: gc.collect() >= 0 and not local.scheduler.tasks)


@pytest.mark.filterwarnings("error::UserWarning")
def test_large_inputs_and_results_arrive_without_a_warning(cluster):
    with recsure.Job(cluster=cluster).running():
        assert [each.sum() for each in work.map_blocks(np.multiply, np.ones(2**21), [1, 2])] == [2**21, 2**22]


@pytest.mark.parametrize("kind", [TimeoutError, FileNotFoundError, recsure.InputError])
def test_a_blocks_own_error_comes_back_as_it_is(cluster, kind):
    def fail(kind, block):
        raise kind("its own words")

    with recsure.Job(cluster=cluster).running(), pytest.raises(kind, match=r"^its own words$"):
        list(work.map_blocks(fail, kind, [1, 2]))


@pytest.mark.parametrize("lost, message", [("workers", "no workers left"), ("scheduler", "lost")])
def test_a_cluster_that_is_gone_is_an_error(lost, message, monkeypatch, caplog):
    monkeypatch.setattr(remote_work, "PATIENCE_SECONDS", 0.1)
    with LocalCluster(n_workers=1, processes=False, protocol="tcp", **LOOPBACK) as local:
        cluster = recsure.Cluster(local.scheduler_address)
        local.scale(0) if lost == "workers" else local.close()
        until(lambda: not local.workers)
        with recsure.Job(cluster=cluster).running(), pytest.raises(recsure.InputError, match=message):
            list(work.map_blocks(pow, 2, [1, 2]))
        cluster.close()
    del cluster
    gc.collect()
    assert "never retrieved" not in caplog.text  # asyncio would print a traceback under the message


def test_the_commands_take_a_scheduler(local, cli):
    line = "compare sample:paper -r pop -r knn --format csv"
    assert cli(line, "--scheduler", local.scheduler_address).rows == cli(line).rows
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        result = cli(line, "--scheduler", f"tcp://127.0.0.1:{closed.getsockname()[1]}")
    assert result.status == 2
    assert "no Dask scheduler answers" in result.err


def test_a_command_that_loses_its_scheduler_prints_no_traceback():
    dies_at_the_first_task = f"""
import os, time, distributed
local = distributed.LocalCluster(n_workers=1, processes=False, protocol="tcp", **{LOOPBACK})
local.scheduler.stream_handlers["update-graph"] = lambda **work: os._exit(0)
print(local.scheduler_address, flush=True)
time.sleep(120)
"""
    with subprocess.Popen([sys.executable, "-c", dies_at_the_first_task], stdout=subprocess.PIPE, text=True) as local:
        line = f"-m recsure_tui compare sample:films -r pop --folds 2 --scheduler {local.stdout.readline()}"
        done = subprocess.run([sys.executable, *line.split()], capture_output=True, text=True, timeout=120)
    assert (done.returncode, "lost" in done.stderr, "Traceback" in done.stderr) == (2, True, False), done.stderr


def test_workers_find_the_neighbours_that_a_locally_fitted_ib_has_put_off(cluster, films, monkeypatch):
    expected = recsure.Pipeline(ranker="ib").fit(films).recommend_all(5)
    monkeypatch.setattr("recsure.models.knn.nearest_items.LARGE_CATALOGUE", 0)
    model = recsure.Pipeline(ranker="ib").fit(recsure.load("sample:films"))
    assert isinstance(model.ranker._nearest, OnDemand)
    with recsure.Job(cluster=cluster).running():
        assert model.recommend_all(5).equals(expected)
