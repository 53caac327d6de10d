"""Compressed bytes and the files of an archive, within a limit on their unpacked size."""

import io
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any
lazy import bz2
lazy import gzip
lazy import lzma
lazy import tarfile
lazy import zipfile
lazy from compression import zstd

from recsure.errors import InputError

ZIP_MARK = b"PK\x03\x04"
WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "META-INF/manifest.xml"}


def read_bounded(name: str, stream: Any, limit: int) -> bytes:
    """All the bytes of a stream, unless they are more than the limit."""
    data = io.BytesIO()
    while chunk := stream.read(2**22):
        data.write(chunk)
        check_size(name, data.tell(), limit)
    return data.getvalue()


def check_size(name: str, size: int, limit: int) -> None:
    if size > limit:
        raise InputError(f"{name} holds more than the limit of {limit >> 20:,} MiB for its unpacked size")


def decompressed(name: str, data: bytes, limit: int) -> bytes:
    """The content of gzip, bz2, xz or zstd bytes. Any other bytes are returned as they are."""
    module: Any
    if data.startswith(b"\x1f\x8b"):
        module = gzip
    elif re.match(rb"BZh[1-9](1AY&SY|\x17rE8P)", data):
        module = bz2
    elif data.startswith(b"\xfd7zXZ\0"):
        module = lzma
    elif data.startswith(b"\x28\xb5\x2f\xfd"):
        module = zstd
    else:
        return data
    with _unpacking(name):
        return read_bounded(name, module.open(io.BytesIO(data)), limit)


def archived_files(name: str, data: bytes, limit: int) -> dict[str, Callable[[], bytes]] | None:
    """A reader for each file of a zip or tar archive, or None for other bytes. A workbook is a zip, but stays whole."""
    archive: Any
    with _unpacking(name):
        if data.startswith(ZIP_MARK):
            archive = zipfile.ZipFile(io.BytesIO(data))
            sizes = {each.filename: each.file_size for each in archive.infolist() if not each.is_dir()}
            open_file = archive.open
        elif data[257:263] in (b"ustar\0", b"ustar "):
            archive = tarfile.TarFile(fileobj=io.BytesIO(data))
            sizes = {each.name: each.size for each in archive if each.isfile()}
            open_file = archive.extractfile
            if data[archive.offset : archive.offset + 2] != b"\0\0":  # tarfile takes a cut between files for the end
                raise EOFError
        else:
            return None
    check_size(name, sum(sizes.values()), limit)

    def read(file: str) -> bytes:
        with _unpacking(name):
            return read_bounded(name, open_file(file), limit)

    return None if WORKBOOK_PARTS & sizes.keys() else {file: partial(read, file) for file in sizes}


@contextmanager
def _unpacking(name: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except RuntimeError as error:  # zipfile's way to say that it needs a password, or lacks the method
        raise InputError(f"{name} cannot be unpacked: {error}") from None
    except (
        EOFError, OSError, ValueError, zlib.error, lzma.LZMAError, zstd.ZstdError, zipfile.BadZipFile, tarfile.TarError,
    ):  # fmt: skip
        raise InputError(f"{name}: the archive is truncated or damaged. Download or pack it again") from None
