"""Public data sets, downloaded into the user's cache and checked."""

import os
from pathlib import Path
from typing import NamedTuple

import platformdirs
import pooch

from recsure._runtime import work
from recsure.errors import InputError

HOST = "https://files.grouplens.org/datasets"


class DataSet(NamedTuple):
    group: str
    checksum: str  # as other public projects pin it
    hint: str = ""


DATA_SETS = {
    "ml-100k": DataSet("movielens", "sha256:50d2a982c66986937beb9ffb3aa76efe955bf3d5c6b761f4e3a7cd717c6a3229"),
    "ml-1m": DataSet("movielens", "sha256:a6898adb50b9ca05aa231689da44c217cb524e7ebd39d264c56e2832f2c54e20"),
    "ml-10m": DataSet("movielens", "md5:ce571fd55effeba0271552578f2648bd"),
    "ml-25m": DataSet("movielens", "md5:6b51fb2759a8657d3bfcbfc42b592ada"),
    "ml-32m": DataSet("movielens", "sha256:e4a68655d7386b8f95f2f2424b2ff975dfdd15ffd59e0d864a14dca43e99d6ee"),
    "ml-latest-small": DataSet("movielens", "sha256:696d65a3dfceac7c45750ad32df2c259311949efec81f0f144fdfb91ebc9e436"),
    "hetrec2011-lastfm-2k": DataSet(
        "hetrec2011",
        "sha256:6738f48195667ff03caaab4d32ca9a3133d8cc026b7c3cdaf6ce1010e913c59c",
        " Open it with `counts=True`.",
    ),
}


class _Progress:
    """What pooch expects of a progress bar."""

    def __init__(self, doing: str) -> None:
        self._doing, self._done, self.total = doing, 0, 0

    def update(self, size: int) -> None:
        self._done += size
        work.progress(self._doing, min(self._done / self.total, 1) if self.total else None)

    def reset(self) -> None:
        self._done = 0

    close = reset


def fetch(name: str) -> Path:
    """The folder of a data set, which is downloaded once. RECSURE_MIRROR names another host with the same layout."""
    if (data_set := DATA_SETS.get(name)) is None:
        raise InputError(f"unknown data set {name!r}; use one of {', '.join(DATA_SETS)}")
    url = f"{os.environ.get('RECSURE_MIRROR', HOST).rstrip('/')}/{data_set.group}/{name}.zip"
    pooch.get_logger().setLevel("ERROR")
    try:
        files = pooch.retrieve(
            url,
            data_set.checksum,
            f"{name}.zip",
            Path(platformdirs.user_cache_dir("recsure"), "data"),
            processor=pooch.Unzip(extract_dir=name),
            downloader=pooch.HTTPDownloader(_Progress(f"Downloading {name}"), chunk_size=2**16, timeout=30),
        )
    except OSError as error:
        raise InputError(f"cannot fetch {url}: {error}. Download it another way, and open the zip directly") from None
    except ValueError:
        raise InputError(
            f"{url} does not match its checksum, and was discarded. Try again; if its publisher has replaced it, "
            "download it yourself and open the zip directly"
        ) from None
    paths = sorted(map(Path, files))
    terms = next((path for path in paths if path.name.lower().startswith("readme")), url)
    work.note(f"{name} is published by GroupLens under its own terms of use: read {terms}.{data_set.hint}")
    return Path(os.path.commonpath([path.parent for path in paths]))
