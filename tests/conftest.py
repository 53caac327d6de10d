import csv
import io
import os
from dataclasses import dataclass
from pathlib import Path

import platformdirs
import pytest
from hypothesis import settings

import recsure
from naive import random_frame
from recsure.evaluation import judge
from recsure_tui.cli.main import run

os.environ.setdefault("NUMBA_CACHE_DIR", platformdirs.user_cache_dir("recsure"))  # kernels outlive `own_folders`
settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def own_folders(tmp_path_factory, monkeypatch):
    """No test sees the rows or the memory that another, or the user, has kept."""
    for kind in ("CACHE", "STATE", "DATA", "CONFIG"):
        monkeypatch.setenv(f"XDG_{kind}_HOME", str(tmp_path_factory.mktemp(kind.lower())))


@pytest.fixture(scope="session")
def paper():
    return recsure.load("sample:paper")


@pytest.fixture(scope="session")
def films():
    return recsure.load("sample:films")


@pytest.fixture(scope="session")
def gappy():
    """User 0 and item 1 have no training rating, and user 2 has rated all the rest."""
    wide = random_frame(density=0.5).pivot(index="user", columns="item").rating
    ratings = recsure.load(wide.mask(wide.isna() & (wide.index == "2")[:, None], 3), wide=True)
    return ratings.where((ratings.by_user.rows() != 0) & (ratings.by_user.index != 1))


@pytest.fixture(scope="session")
def public():
    """The folder of public data sets."""
    folder = Path(os.environ.get("RECSURE_DATA", "/nonexistent"))
    if not (folder / "ml-1m").is_dir():
        pytest.skip("RECSURE_DATA names no folder of public data sets")
    return folder


@pytest.fixture
def quick_judge(monkeypatch):
    """A rougher judge of expected dislikes, for tests that need one but are not about its accuracy."""
    monkeypatch.setattr(judge, "LARGE", 0)
    monkeypatch.setattr(judge, "QUICK_JUDGE", "bmf:sweeps=3")
    monkeypatch.setattr(judge, "EXAMPLES", 2000)


@pytest.fixture
def notes():
    found = []
    with recsure.Job(on_note=found.append).running():
        yield found


@pytest.fixture
def write(tmp_path):
    def write(content, name="data.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return str(path)

    return write


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def rows(self):
        assert self.status == 0, self.err
        return list(csv.DictReader(io.StringIO(self.out)))


@pytest.fixture
def cli(capsys):
    def cli(line, *more):
        status = run([*line.split(), *map(str, more)])
        return Result(status, *capsys.readouterr())

    return cli
