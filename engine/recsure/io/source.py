"""From a path, a folder, an archive, standard input or a sample's name, to bytes."""

import gzip
import io
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from fnmatch import fnmatch
from functools import cache, partial
from importlib import resources
from pathlib import Path, PurePath
from typing import IO

from recsure.errors import AmbiguousInputError, InputError
from recsure.io import limits

SAMPLES = ("films", "paper")
DATA_SUFFIXES = {".csv", ".tsv", ".txt", ".dat", ".data", ".json", ".jsonl", ".parquet", ".xlsx", ".inter", ".gz"}
NETFLIX_PARTS = ("mv_*.txt", "combined_data_*.txt")
# In a folder or archive, the first of these patterns that matches anything finds the ratings.
RATINGS_NAMES = ("ratings.*", "u.data", "user_artists.dat", "*.inter", *NETFLIX_PARTS, "*rating*", "*")


@dataclass(frozen=True)
class Source:
    """`beside` has the other files of the same folder, by name, and `paths` what lies on disk."""

    name: str
    read: Callable[[], bytes]
    paths: tuple[Path, ...] = ()
    beside: Callable[[], Mapping[str, Source]] = field(default=dict)


def locate(given: str, member: str | None = None) -> Source:
    if given == "-":
        return _from_bytes(Source("standard input", _standard_input), member)
    if given.startswith("sample:"):
        if (name := given.removeprefix("sample:")) not in SAMPLES:
            raise InputError(f"there is no {given}; the samples are: {', '.join(f'sample:{s}' for s in SAMPLES)}")
        folder = _on_disk(Path(str(resources.files("recsure_samples") / name)))
        files: dict[str, Source]
        files = {each: replace(file, name=f"{given}/{each}", beside=lambda: files) for each, file in folder.items()}
        return _choose(given, files, member)
    path = Path(given).expanduser()
    with _reading(given):
        if path.is_dir():
            inner = [each for each in path.glob("*/*") if each.parent.name in ("training_set", path.name)]
            return _choose(given, _on_disk(path) | {each.name: _file(each) for each in inner}, member)
        if path.stat().st_size > limits.UNPACKED_BYTES:
            raise InputError(f"{given} is larger than the limit of {limits.UNPACKED_BYTES >> 30} GiB")
    return _from_bytes(_file(path), member)


@cache
def _standard_input() -> bytes:
    """Kept, because it can be read only once, and the app may read it again with other options."""
    return _bounded("standard input", sys.stdin.buffer, limits.UNPACKED_BYTES)


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise InputError(f"{name}: no such file or folder. Check the path, or try sample:films") from None
    except EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile:
        raise InputError(f"{name}: the archive is truncated or damaged. Download or pack it again") from None
    except (OSError, RuntimeError) as error:  # zipfile raises RuntimeError for passwords and unknown methods
        raise InputError(f"{name} cannot be read: {getattr(error, 'strerror', None) or error}") from None


def _bounded(name: str, stream: IO[bytes] | gzip.GzipFile, limit: int) -> bytes:
    data = io.BytesIO()
    while chunk := stream.read(2**22):
        data.write(chunk)
        _check_size(name, data.tell(), limit)
    return data.getvalue()


def _check_size(name: str, size: int, limit: int) -> None:
    if size > limit:
        raise InputError(f"{name} holds more than the limit of {limit >> 20:,} MiB for its unpacked size")


def _unpacked(name: str, data: bytes) -> bytes:
    if not data.startswith(b"\x1f\x8b"):
        return data
    with _reading(name):
        return _bounded(name, gzip.GzipFile(fileobj=io.BytesIO(data)), limits.unpacked_bytes(len(data)))


def _file(path: Path) -> Source:
    def read() -> bytes:
        with _reading(str(path)), path.open("rb") as stream:
            return _bounded(str(path), stream, limits.UNPACKED_BYTES)

    return Source(str(path), lambda: _unpacked(str(path), read()), (path,), partial(_on_disk, path.parent))


def _on_disk(folder: Path) -> dict[str, Source]:
    with _reading(str(folder)):
        return {path.name: _file(path) for path in sorted(folder.iterdir()) if path.is_file()}


def _from_bytes(source: Source, member: str | None) -> Source:
    """Look inside a zip archive. A workbook is a zip too, and stays whole."""
    data = [_unpacked(source.name, source.read())]
    whole = Source(source.name, data.pop, source.paths, source.beside)  # `pop` lets the bytes go once they are read
    if not data[0].startswith(b"PK\x03\x04"):
        return whole
    with _reading(source.name):
        archive = zipfile.ZipFile(io.BytesIO(data[0]))
    _check_size(source.name, sum(each.file_size for each in archive.infolist()), limits.unpacked_bytes(len(data[0])))
    if {"xl/workbook.xml", "META-INF/manifest.xml"} & set(archive.namelist()):
        return whole

    def read(inner: str) -> bytes:
        with _reading(source.name):
            return _unpacked(source.name, archive.read(inner))

    def folder(parent: PurePath) -> dict[str, Source]:
        return {PurePath(name).name: file for name, file in files.items() if PurePath(name).parent == parent}

    files = {
        name: Source(f"{source.name}/{name}", partial(read, name), source.paths, partial(folder, PurePath(name).parent))
        for name in archive.namelist()
        if not name.endswith("/")
    }
    return _choose(source.name, files, member)


def _choose(name: str, files: Mapping[str, Source], member: str | None) -> Source:
    base = {each: PurePath(each.lower()) for each in files if not PurePath(each).name.startswith(".")}
    if member is not None:
        if not (found := [each for each in files if member in (each, PurePath(each).name)]):
            raise InputError(f"{name} holds no {member!r}, but: {', '.join(list(files)[:20])}")
        return files[found[0]]
    usable = [each for each, path in base.items() if path.suffix in DATA_SUFFIXES and "readme" not in path.name]
    for pattern in RATINGS_NAMES:
        found = [each for each in usable or base if fnmatch(base[each].name, pattern)]
        if len(found) == 1:
            return files[found[0]]
        if found and pattern in NETFLIX_PARTS:
            parts = [files[each] for each in found]
            paths = tuple(path for part in parts for path in part.paths)
            return Source(f"{name}/{pattern}", partial(_joined, parts), paths)
        if found:
            message = f"{name} holds several files: {', '.join(found[:20])}. Name the ratings with --member NAME"
            raise AmbiguousInputError(message, {each: {"member": each} for each in found[:20]})
    raise InputError(f"{name} holds no ratings file")


def _joined(parts: list[Source]) -> bytes:
    return b"".join(part.read().rstrip() + b"\n" for part in parts)
