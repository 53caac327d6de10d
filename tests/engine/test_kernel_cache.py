"""Tiny kernels in files of the test's own. Each `run` starts from the files afresh, as a new process would."""

import importlib
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import recsure
from recsure._runtime import jit, kernel_cache
from recsure._runtime.fingerprint import fingerprint
from recsure.evaluation import rehearsal
from recsure.models import KnnSettings

PARTS = """
from typing import NamedTuple
from numba import types
from numba.extending import intrinsic
from recsure._runtime.jit import step

SCALE, OFFSET, UNUSED, TIMES = 2, 0, 5, 1

class Pair(NamedTuple):
    low: int
    high: int

@intrinsic
def repeated(typing, x):
    def generate(context, builder, signature, arguments):
        return builder.mul(arguments[0], arguments[0].type(TIMES))
    return x(x), generate

@step
def scaled(x, extra=0):
    return SCALE * repeated(x) + extra
"""
MAIN = """
import parts
from parts import scaled
from recsure._runtime.jit import kernel

@kernel
def total(pair):
    return scaled(pair.low) + parts.OFFSET

def run(low=10):
    return total(parts.Pair(low, 7)), "loaded" if total.made.stats.cache_hits else "compiled"
"""


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def run(tmp_path, root, monkeypatch):
    def run(parts=PARTS, low=10):
        (tmp_path / "parts.py").write_text(parts)
        (tmp_path / "kernels.py").write_text(MAIN)
        importlib.invalidate_caches()
        try:
            return importlib.import_module("kernels").run(low)
        finally:
            del sys.modules["kernels"], sys.modules["parts"]

    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    return run


def start(tmp_path, code):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    return subprocess.Popen([sys.executable, "-Bc", code], cwd=tmp_path, env=environment, stdout=subprocess.PIPE)


def test_an_edit_that_the_kernel_does_not_reach_keeps_it(run):
    assert run() == (20, "compiled")
    assert run("# a comment\n" + PARTS.replace("2, 0, 5, 1", "2, 0, 6, 1") + "def more(): pass") == (20, "loaded")


def test_any_edit_that_the_kernel_reaches_counts(run):
    run()
    for old, new, expected in [
        ("2, 0, 5, 1", "3, 0, 5, 1", 30),  # a step's constant
        ("2, 0, 5, 1", "2, 4, 5, 1", 24),  # a module's attribute
        ("2, 0, 5, 1", "2, 0, 5, 5", 100),  # an intrinsic's constant
        ("builder.mul", "builder.add", 22),
        ("SCALE *", "SCALE +", 12),
        ("extra=0", "extra=1", 21),
        ("low: int\n    high", "high: int\n    low", 14),
    ]:
        assert run(PARTS.replace(old, new)) == (expected, "compiled"), new
    assert run() == (20, "loaded")


def test_closures_differ_by_what_they_enclose():
    def adding(amount):
        return lambda x: x + amount

    assert fingerprint(adding(1)) == fingerprint(adding(1)) != fingerprint(adding(1.0))


def test_a_damaged_entry_is_compiled_again(run, root):
    run(low=np.int32(3))
    (other,) = root.rglob("*.kernel")
    run()
    (entry,) = set(root.rglob("*.kernel")) - {other}
    whole = entry.read_bytes()
    for damaged in (b"", whole[:500], whole[:999] + bytes([whole[999] ^ 1]) + whole[1000:], other.read_bytes()):
        entry.write_bytes(damaged)
        assert run() == (20, "compiled")
    assert run() == (20, "loaded")


def test_a_full_disk_leaves_nothing(run, root, monkeypatch):
    def write_a_little(path, content):
        path.write_text("cut")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", write_a_little)
    assert run() == (20, "compiled")
    assert not [path for path in root.rglob("*") if path.is_file()]


@pytest.mark.parametrize("home", ["parts.py/cache", "~/.cache"], ids=["unwritable", "unknown"])
def test_without_a_home_nothing_is_written_anywhere(run, home, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NUMBA_CACHE_DIR", "")
    monkeypatch.setattr(jit.platformdirs, "user_cache_dir", lambda name: home)
    assert run() == run() == (20, "compiled")
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["kernels.py", "parts.py"]


def test_old_caches_go_and_those_in_use_stay(run, root):
    kept, long_ago = ["data", "kernels-of-someone", "recsure-0.0.2-0123abcd"], time.time() - 15 * 24 * 3600
    for name in [*kept, "recsure-0.0.1-0123abcd", "kernels-0123abcd"]:
        (root / name / "inner").mkdir(parents=True)
    for name in ("data", "kernels-of-someone", "recsure-0.0.1-0123abcd"):
        os.utime(root / name, (long_ago, long_ago))
    run()
    assert {path.name for path in root.iterdir()} == {*kept, kernel_cache.folder().name}
    (root / "kernels-0123abcd").mkdir()  # that version is still installed, and has run again
    os.utime(kernel_cache.folder(), (long_ago, long_ago))
    assert (run(), run(low=np.int32(3))) == ((20, "loaded"), (6, "compiled"))
    assert (root / "kernels-0123abcd").exists()


def test_concurrent_first_runs_each_store_the_right_code(run, root, tmp_path):
    (tmp_path / "parts.py").write_text(PARTS)
    (tmp_path / "kernels.py").write_text(MAIN)
    lows = ["10", "numpy.int32(3)", "10"]
    runs = [start(tmp_path, f"import numpy, kernels; print(kernels.run({low})[0])") for low in lows]
    assert [each.communicate()[0].strip() for each in runs] == [b"20", b"6", b"20"]
    assert len(list(root.glob("*/*"))) == 2
    later = start(
        tmp_path, f"import numpy, kernels as k; print(*k.run(), *k.run({lows[1]}), k.total.made.stats.cache_misses)"
    )
    assert later.communicate()[0].strip() == b"20 loaded 6 loaded Counter()"


def test_a_second_process_compiles_for_the_first_comparison_only(root):
    with recsure.Job(threads=1).running():
        assert rehearsal.Rehearsal()._process is None
    with recsure.Job(threads=2).running():
        first = rehearsal.Rehearsal()
        first.begin(recsure.load("sample:films", clicks=True), KnnSettings())
        assert first._process.wait(300) == 0
        assert jit.is_stored(rehearsal.SIGN)
        assert not jit.is_stored("_search")  # kNN comes first, so that is left to the comparison
        assert rehearsal.Rehearsal()._process is None
