"""Public data sets, downloaded into the user's cache and checked."""

import os
import zipfile
from pathlib import Path
from typing import NamedTuple

import platformdirs
import pooch

from recsure._runtime import work
from recsure._runtime.drafts import draft_in, undone_on_failure
from recsure.errors import InputError

HOST = "https://files.grouplens.org/datasets"
RETRIES = 3  # of a download that fails, after pauses of 1, 2 and 3 seconds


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
    archive = _download(name, url, data_set.checksum)
    try:
        paths = _unpack(archive, archive.with_name(name))
    except OSError as error:
        raise InputError(f"cannot unpack {archive}: {error.strerror}. You can open the zip directly") from None
    terms = next((path for path in paths if path.name.lower().startswith("readme")), url)
    work.note(f"{name} is published by GroupLens under its own terms of use: read {terms}.{data_set.hint}")
    return Path(os.path.commonpath([path.parent for path in paths]))


def _download(name: str, url: str, checksum: str) -> Path:
    """The checked archive, from the cache if it is there."""

    def download(url: str, draft: str, cache: pooch.Pooch) -> None:
        with undone_on_failure(Path(draft).unlink):
            pooch.HTTPDownloader(_Progress(f"Downloading {name}"), chunk_size=2**16, timeout=30)(url, draft, cache)

    pooch.get_logger().setLevel("ERROR")
    folder, file = Path(platformdirs.user_cache_dir("recsure"), "data"), f"{name}.zip"
    cache = pooch.Pooch(folder, "", {file: checksum}, {file: url}, retry_if_failed=RETRIES)
    try:
        return Path(cache.fetch(file, downloader=download))
    except OSError as error:
        raise InputError(f"cannot fetch {url}: {error}. Download it another way, and open the zip directly") from None
    except ValueError:
        raise InputError(
            f"{url} does not match its checksum, and was discarded. Try again; if its publisher has replaced it, "
            "download it yourself and open the zip directly"
        ) from None


def _unpack(archive: Path, folder: Path) -> list[Path]:
    """The archive's files in the folder, which appears whole or not at all. Missing and cut files are put right."""
    with zipfile.ZipFile(archive) as packed, draft_in(folder.parent) as draft:
        sizes = {member.filename: member.file_size for member in packed.infolist() if not member.is_dir()}
        wanted = [name for name, size in sizes.items() if _size(folder / name) != size]
        for done, name in enumerate(wanted):
            work.progress(f"Unpacking {folder.name}", done / len(wanted))
            packed.extract(name, draft)
        try:
            draft.rename(folder)
        except OSError:  # the folder exists, perhaps only since another run finished
            for name in wanted:
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (draft / name).replace(folder / name)
    return sorted(folder / name for name in sizes)


def _size(path: Path) -> int | None:
    return path.stat().st_size if path.is_file() else None
