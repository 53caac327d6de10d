"""From a path, a folder, an archive, standard input or a sample's name, to the bytes of one file."""

import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from fnmatch import fnmatch
from functools import cached_property, partial
from importlib import resources
from pathlib import Path, PurePath

from recsure.errors import AmbiguousInputError, InputError
from recsure.io import limits
from recsure.io.archives import archived_files, check_size, decompressed, read_bounded

SAMPLES = ("films", "paper")
STANDARD_INPUT = "standard input"
TABLES_SUFFIXES = {".xlsx", ".xls", ".ods", ".sqlite", ".sqlite3", ".db"}  # files that may hold several tables
DATA_SUFFIXES = TABLES_SUFFIXES | {
    ".csv", ".tsv", ".txt", ".dat", ".data", ".inter", ".json", ".jsonl", ".parquet", ".mtx",
    ".gz", ".bz2", ".xz", ".zst",
}  # fmt: skip
# The files that match one of these are the parts of one table: the Netflix Prize's, or Spark's and Dask's.
PART_NAMES = ("mv_*.txt", "combined_data_*.txt", "part-*", "part.*.parquet")
# In a folder or archive, the first of these patterns that matches anything finds the ratings.
RATINGS_NAMES = ("ratings.*", "u.data", "user_artists.dat", "*.inter", *PART_NAMES, "*rating*", "*")


@dataclass(frozen=True)
class Source:
    """One file, or the parts of one."""

    name: str
    read: Callable[[], list[bytes]]  # the bytes of each part, decompressed
    paths: tuple[Path, ...] = ()  # what lies on disk
    beside: Callable[[], Mapping[str, Source]] = field(default=dict)  # the files of the same folder, by name
    member: str = ""  # its name within a folder or archive
    table: str | None = None  # the sheet or table that was asked for

    @cached_property
    def text_file(self) -> Path | None:
        """The file on disk, if it begins as plain text does, and so need not be unpacked."""
        if len(self.paths) != 1 or str(path := self.paths[0]) != self.name:
            return None
        with _reading(self.name):
            if not path.is_file() or path.stat().st_size > limits.UNPACKED_BYTES:
                return None
            with path.open("rb") as stream:
                start = stream.read(2**12)
        return path if start.isascii() and b"\0" not in start else None


def locate(given: str | bytes, member: str | None = None) -> Source:
    """The file that holds the data. Bytes stand for what was piped in."""
    if isinstance(given, bytes) or given == "-":
        content = given if isinstance(given, bytes) else read_standard_input()
        return _opened(Source(STANDARD_INPUT, list), content, member)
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
    file = replace(_file(path), table=member)
    return file if file.text_file else _opened(file, _read_file(path), member)


def plain_file(path: str) -> Source:
    """A file that is known to be no archive. Nothing is read yet."""
    return _file(Path(path))


def read_standard_input() -> bytes:
    """What was piped in. It can be read only once, so keep it if it is to be loaded again."""
    return read_bounded(STANDARD_INPUT, sys.stdin.buffer, limits.UNPACKED_BYTES)


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise InputError(f"{name}: no such file or folder. Check the path, or try sample:films") from None
    except OSError as error:
        raise InputError(f"{name} cannot be read: {error.strerror or error}") from None


def _read_file(path: Path) -> bytes:
    with _reading(str(path)), path.open("rb") as stream:
        if path.stat().st_size > limits.UNPACKED_BYTES:
            raise InputError(f"{path} is larger than the limit of {limits.UNPACKED_BYTES >> 30} GiB")
        return stream.read() if path.is_file() else read_bounded(str(path), stream, limits.UNPACKED_BYTES)


def _single_file(name: str, read: Callable[[], bytes], limit: int | None = None) -> list[bytes]:
    """The content of a file that lies in a folder, or in an archive that may unpack to `limit`."""
    data = read()
    limit = limit or limits.unpacked_bytes(len(data))
    data = decompressed(name, data, limit)
    if archived_files(name, data, limit) is not None:
        raise InputError(f"{name} is an archive itself. Open it directly, or unpack it")
    return [data]


def _file(path: Path) -> Source:
    read = partial(_single_file, str(path), partial(_read_file, path))
    return Source(str(path), read, (path,), partial(_on_disk, path.parent))


def _on_disk(folder: Path) -> dict[str, Source]:
    with _reading(str(folder)):
        return {path.name: _file(path) for path in sorted(folder.iterdir()) if path.is_file()}


def _opened(source: Source, data: bytes, member: str | None) -> Source:
    """The source with these bytes or, if they are an archive, the chosen file in it."""
    limit = max(limits.unpacked_bytes(len(data)), len(data))
    data = decompressed(source.name, data, limit)
    if (readers := archived_files(source.name, data, limit)) is None:
        return replace(source, read=[[data]].pop, table=member)  # `pop` lets the bytes go once they are read

    def folder(parent: PurePath) -> dict[str, Source]:
        return {PurePath(inner).name: file for inner, file in files.items() if PurePath(inner).parent == parent}

    files: dict[str, Source] = {}
    for inner, read in readers.items():
        name = f"{source.name}/{inner}"
        beside = partial(folder, PurePath(inner).parent)
        files[inner] = Source(name, partial(_single_file, name, read, limit), source.paths, beside)
    return _choose(source.name, files, member)


def _choose(name: str, files: Mapping[str, Source], member: str | None) -> Source:
    """`member` names a file, a table in it as FILE/TABLE, or a table of the only workbook or database."""
    if member is None:
        return _ratings_file(name, files)
    for wanted, table in ((member, None), member.rpartition("/")[::2]):
        for each, file in files.items():
            if wanted in (each, PurePath(each).name):
                return replace(file, member=each, table=table)
    with_tables = [each for each in files if PurePath(each.lower()).suffix in TABLES_SUFFIXES]
    if len(with_tables) != 1:
        raise InputError(f"{name} holds no {member!r}, but: {', '.join(list(files)[:20])}")
    return replace(files[with_tables[0]], member=with_tables[0], table=member)


def _ratings_file(name: str, files: Mapping[str, Source]) -> Source:
    paths = {each: PurePath(each.lower()) for each in files if not PurePath(each).name.startswith(".")}
    usable = [each for each, path in paths.items() if path.suffix in DATA_SUFFIXES and "readme" not in path.name]
    for pattern in RATINGS_NAMES:
        found = [each for each in usable or paths if fnmatch(paths[each].name, pattern)]
        if len(found) == 1:
            return replace(files[found[0]], member=found[0])
        if pattern in PART_NAMES and len({paths[each].parent for each in found}) == 1:
            return _of_parts(f"{name}/{pattern}", found, files)
        if found:
            message = f'{name} holds several files: {", ".join(found[:20])}. Name the ratings with `member="NAME"`'
            raise AmbiguousInputError(message, {each: {"member": each} for each in found[:20]})
    raise InputError(f"{name} holds no ratings file")


def _of_parts(name: str, parts: list[str], files: Mapping[str, Source]) -> Source:
    def read() -> list[bytes]:
        contents, size = [], 0
        for part in sorted(parts):
            contents += files[part].read()
            size += len(contents[-1])
            check_size(name, size, limits.UNPACKED_BYTES)
        return contents

    paths = dict.fromkeys(path for part in parts for path in files[part].paths)
    return Source(name, read, tuple(paths), lambda: {PurePath(each).name: file for each, file in files.items()})
