"""Random numbers inside kernels (SplitMix64). Each stream is named by two numbers, so no thread shares one."""

from typing import Any

import numpy as np

from recsure._runtime.jit import step

_GOLDEN, _MIX_1, _MIX_2 = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)


@step
def _mixed(word: np.uint64) -> np.uint64:
    word = (word ^ word >> np.uint64(30)) * _MIX_1
    word = (word ^ word >> np.uint64(27)) * _MIX_2
    return word ^ word >> np.uint64(31)


@step
def stream(seed: int, name: int) -> np.uint64:
    return _mixed(_mixed(np.uint64(seed) + _GOLDEN) + np.uint64(name))


@step
def below(state: np.uint64, limit: int) -> tuple[np.uint64, Any]:
    """The next state, and a number from 0 to limit − 1."""
    state += _GOLDEN
    return state, np.int64((_mixed(state) >> np.uint64(32)) * np.uint64(limit) >> np.uint64(32))
