"""Compiled kernels on disk. Whatever goes wrong with them only means compiling again.

Numba's own cache misses a change in a file that a kernel only draws on, and concurrent runs can mix up its index.
Here each entry is one file, named by all that went into it, put in place whole, and checked before it is used.
"""

import hashlib
import os
import pickle
import shutil
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core import caching, compiler, serialize, sigutils

from recsure._runtime.drafts import draft_in
from recsure._runtime.fingerprint import fingerprint
from recsure._runtime.jit import cache_root
from recsure.version import __version__

KEPT_UNUSED = 14 * 24 * 3600  # seconds for which another version's folder outlives its last use
_HASH = "[0-9a-f]" * 8
_FOLDERS, _UNDATED_FOLDERS = f"recsure-*-{_HASH}", f"kernels-{_HASH}"
_NUMBA_SETTINGS = ("OPT", "BOUNDSCHECK", "LOOP_VECTORIZE", "SLP_VECTORIZE", "DEBUGINFO_DEFAULT", "USING_SVML")
_SYMBOLS_OF_A_FULL_START = (b"NRT_", b"_numba_hashsecret")  # other code runs without Numba loading its compiler
_CHECKSUM_SIZE = hashlib.sha256().digest_size


class KernelCache(caching.NullCache):  # type: ignore[misc]
    """What a kernel asks for its machine code before it compiles, and gives the code to afterwards."""

    def __init__(self, kernel: Callable[..., Any]) -> None:
        self._kernel, self._name = kernel, kernel.__name__.strip("_<>")

    def load_overload(self, signature: Any, context: Any) -> Any:
        """The compiled kernel, or None."""
        with suppress(Exception):
            path = self._path(signature, context.codegen())
            stored = path.read_bytes()
            checksum, payload = stored[:_CHECKSUM_SIZE], stored[_CHECKSUM_SIZE:]
            if checksum == _checksum(path, payload):
                _mark_used(path.parent)
                if any(symbol in payload for symbol in _SYMBOLS_OF_A_FULL_START):
                    context.refresh()
                return compiler.CompileResult._rebuild(context, *pickle.loads(payload))
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if compiled.library.has_dynamic_globals:  # addresses that hold in this process only
            return
        with suppress(Exception):
            path, payload = self._path(signature, compiled.codegen), serialize.dumps(compiled._reduce())
            if not path.parent.exists():
                _start(path.parent)
            with draft_in(path.parent) as draft:
                draft.write_bytes(_checksum(path, payload) + payload)
                draft.replace(path)
            _mark_used(path.parent)

    def _path(self, signature: Any, codegen: Any) -> Path:
        arguments, _ = sigutils.normalize_signature(signature)
        settings = [repr(getattr(numba.config, name)) for name in _NUMBA_SETTINGS]
        key = hashlib.sha256(fingerprint(self._kernel, arguments, codegen.magic_tuple(), settings))
        return folder() / f"{self._name}-{key.hexdigest()[:32]}.kernel"


def folder() -> Path:
    """Where the kernels of this version of recsure, Python and the libraries are kept."""
    root = cache_root()
    if root.parts[0] == "~":
        raise FileNotFoundError("This user has no home folder")
    versions = repr((sys.version, numba.__version__, llvmlite.__version__, np.__version__))
    return root / f"recsure-{__version__}-{hashlib.sha256(versions.encode()).hexdigest()[:8]}"


def _checksum(path: Path, payload: bytes) -> bytes:
    """It covers the name too, so one entry cannot pass for another."""
    return hashlib.sha256(path.name.encode() + payload).digest()


def _start(own: Path) -> None:
    """Make the folder. Caches that record no use go now, and only now: their version may still be installed."""
    for undated in own.parent.glob(_UNDATED_FOLDERS):
        shutil.rmtree(undated, ignore_errors=True)
    own.mkdir(parents=True, exist_ok=True)


def _mark_used(own: Path) -> None:
    """Date this version's folder, and remove those that no version has dated for long."""
    with suppress(OSError):  # a cache that can only be read still serves
        os.utime(own)
        for other in own.parent.glob(_FOLDERS):
            if other.stat().st_mtime < own.stat().st_mtime - KEPT_UNUSED:
                shutil.rmtree(other, ignore_errors=True)
