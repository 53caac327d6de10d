"""What `ours.py` and `peers.py` share: each runs one job in a process of its own, and reports it as JSON."""

import json
import statistics
import sys
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

THREADS = 2
ENOUGH_SECONDS = 20  # a job that takes this long is timed once
REPEATS = 5

# Given the training and test ratings, a job does what is not timed, and returns what is.
Job = Callable[[pd.DataFrame, pd.DataFrame], Callable[[], Any]]


def peak_megabytes(process: int | str) -> float:
    """Of one process. `getrusage` would report the parent's peak if that was higher."""
    return int(Path(f"/proc/{process}/status").read_text().split("VmHWM:")[1].split()[0]) / 1024


def main(jobs: Mapping[str, Job]) -> None:
    name, folder = sys.argv[1], Path(sys.argv[2])
    timed = jobs[name](pd.read_parquet(folder / "train.parquet"), pd.read_parquet(folder / "test.parquet"))
    seconds: list[float] = []
    while len(seconds) <= REPEATS and max(seconds, default=0) < ENOUGH_SECONDS:
        start = time.perf_counter()
        result = timed()
        seconds.append(time.perf_counter() - start)
    peak = peak_megabytes("self")
    (result() if callable(result) else result).to_parquet(folder / "result.parquet")  # a conversion is not timed
    print(json.dumps({"seconds": statistics.median(seconds[1:] or seconds), "megabytes": peak}))
