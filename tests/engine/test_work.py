import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from threadpoolctl import ThreadpoolController

import recsure
from recsure._runtime import machine, work
from recsure._runtime.top import top_rows
from recsure.errors import CancelledError


def test_blocks_come_in_order_with_progress():
    shares = []
    with work.Job(threads=3, on_progress=lambda doing, share: shares.append(share)).running():
        found = list(work.map_blocks(lambda base, n: time.sleep(n % 3 / 500) or base + n, 100, range(20), "Adding"))
    assert found == list(range(100, 120))
    assert shares == [n / 20 for n in range(20)]


@pytest.mark.parametrize(("cores", "threads", "expected"), [(2, 2, 3), (8, 2, 2), (2, 1, 1), (1, 1, 1), (4, 4, 4)])
def test_three_parts_share_two_cores_only_if_the_job_may_use_the_whole_machine(cores, threads, expected, monkeypatch):
    monkeypatch.setattr(work, "CORES", cores)
    with work.Job(threads).running(), work.sharing_cores(3):
        assert work.current().threads == expected


@pytest.mark.parametrize("threads", [1, 2])
def test_cancelling_stops_within_a_few_blocks(threads):
    job, started = work.Job(threads), []
    with job.running(), pytest.raises(CancelledError):
        for _ in work.map_blocks(list.append, started, range(1000)):
            job.cancel()
    assert len(started) <= 2 * threads + 1


def test_work_that_cannot_fit_is_refused_with_the_estimate():
    with pytest.raises(recsure.InputError, match=r"would need about 1,048,576\.0 GiB"):
        machine.require_memory(2**50, "this")


@given(
    st.lists(st.tuples(st.sampled_from([-np.inf, -2, 0, 1e-10, 0.5, 0.5 + 2e-10, 0.7, 1e12]), st.integers(0, 2))),
    st.integers(1, 9),
)
def test_the_top_equals_a_full_sort(entries, n):
    first, second = np.array(entries, float).reshape(-1, 2).T.copy()
    ids = np.arange(len(entries), dtype=np.uint32)[::-1].copy()
    expected = sorted(
        (j for j in range(len(ids)) if first[j] > -np.inf), key=lambda j: (-round(first[j], 9), -second[j], ids[j])
    )
    assert list(top_rows(np.array([0, len(ids)]), ids, n, first, second)[0]) == [*expected, *[-1] * n][:n]


@pytest.fixture
def control_groups(tmp_path, monkeypatch):
    def lay_out(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)

    monkeypatch.setattr(machine, "OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(machine, "GROUPS", tmp_path)
    return lay_out


@pytest.mark.parametrize(
    "files, cores",
    [
        ({}, 64),
        ({"own": "0::/", "cpu.max": "max 100000"}, 64),
        ({"own": "0::/", "cpu.max": "250000 100000"}, 3),
        ({"own": "0::/", "cpu.max": "10000 100000"}, 1),
        ({"own": "0::/", "cpu.max": "9900000 100000"}, 64),
        ({"own": "0::/pod/7", "pod/cpu.max": "200000 100000", "pod/7/cpu.max": "400000 100000"}, 2),
        ({"own": "3:cpu,cpuacct:/docker/7", "cpu/cpu.cfs_quota_us": "200000", "cpu/cpu.cfs_period_us": "50000"}, 4),
        ({"own": "3:cpu:/", "cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 64),
    ],
)
def test_a_containers_cpu_quota_counts(files, cores, control_groups, monkeypatch):
    monkeypatch.setattr(machine.os, "process_cpu_count", lambda: 64)
    control_groups(files)
    assert machine.usable_cores() == cores


@pytest.mark.parametrize("api, module", [("blas", "numpy"), ("openmp", "sklearn.ensemble")])
@pytest.mark.parametrize("first_to_end", [0, 1])
def test_overlapping_jobs_keep_one_native_thread_and_restore_the_count(api, module, first_to_end):
    __import__(module)
    libraries = ThreadpoolController().select(user_api=api)

    def counts():
        return {library.num_threads for library in libraries.lib_controllers}

    with ThreadPoolExecutor(1) as one, ThreadPoolExecutor(1) as other:
        jobs = [(thread, machine.one_thread(api)) for thread in (one, other)]
        before = [thread.submit(counts).result() for thread, _ in jobs]
        if before[0] <= {1}:
            pytest.skip("the library has one thread anyway")
        for thread, limit in jobs:
            thread.submit(limit.__enter__).result()
        for thread, limit in jobs[::-1] if first_to_end else jobs:
            assert thread.submit(counts).result() == {1}
            thread.submit(limit.__exit__, None, None, None).result()
        assert [thread.submit(counts).result() for thread, _ in jobs] == before


@pytest.mark.parametrize(
    "own, limit_file", [("0::/jobs/7", "jobs/memory.max"), ("4:memory:/jobs/7", "memory/jobs/7/memory.limit_in_bytes")]
)
def test_a_containers_memory_limit_counts(own, limit_file, tmp_path, control_groups):
    control_groups({"own": f"5:cpu,cpuacct:/\n{own}\n", "jobs/7/memory.max": "max\n", limit_file: "1000\n"})
    with pytest.raises(recsure.InputError, match=r"0\.0 GiB are free"):
        machine.require_memory(2**28, "this")
    (tmp_path / limit_file).unlink()
    assert machine.free_memory() > 2**28


def test_a_job_waits_while_it_must_and_can_be_cancelled_meanwhile():
    events, answers = [], iter([True, True, False])
    with work.Job(1, must_wait=lambda: events.append("asked") or next(answers)).running():
        list(work.map_blocks(list.append, events, ["block"]))
    assert events == ["asked"] * 3 + ["block"]
    job = work.Job(must_wait=lambda: job.cancel() or True)
    with job.running(), pytest.raises(CancelledError):
        work.checkpoint()
