"""Time every feature on data of awkward shapes, through Python, the commands and the screen. Prints a table.

Usage: python benchmarks/shapes.py SCRATCH_FOLDER [SHAPE ...]
       python benchmarks/shapes.py SCRATCH_FOLDER --beside OTHER_CHECKOUT [SHAPE ...]
       python benchmarks/shapes.py SCRATCH_FOLDER --models [SHAPE ...]

The second form times only the hardest commands, in this version and in another, and the third only the larger models.
"""

import argparse
import io
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np
import pyarrow as pa
import pyarrow.csv
import screens
from timing import peak_megabytes

import recsure
from recsure.evaluation import Experiment
from recsure.models import registered
from recsure.models.knn.settings import SIMILARITIES
from recsure.reporting import formats

SAMPLE = 1000  # users who are scored; every model still trains on all

SHAPES = {  # users, items, ratings per user, how steep the long tail is
    "dense": (25_000, 100, 72, 0.0),
    "sparse": (1_000_000, 50_000, 3, 0.8),
    "catalogue": (50_000, 1_000_000, 80, 0.5),
    "heavy": (5_000, 120_000, 60, 0.8),
    "hit": (150_000, 20_000, 8, 0.5),
    "32m": (200_000, 85_000, 160, 0.95),
}

FIRST_KNN = "--similarity pearson --centre mean --sort balanced"  # the default of version 0.1
HARDEST = [
    ("dense", "recommend --all"),
    ("dense", f"recommend --all {FIRST_KNN}"),
    ("hit", "recommend --all"),
    ("hit", f"recommend --all {FIRST_KNN}"),
    ("sparse", f"reliability --measure calibrated --sample-users {SAMPLE}"),
    ("sparse", f"reliability --measure calibrated --sample-users {SAMPLE} --similarity pearson --centre mean"),
    *((shape, f"compare -r ib --sample-users {SAMPLE}") for shape in ("catalogue", "heavy", "32m")),
    ("catalogue", "compare -r ib"),
    ("32m", "recommend --user 1"),
]
MODELS = "wary", "ease", "rp3beta", "bmf"
# `compare` ends by estimating dislikes, at a cost that no recommender affects. It is timed in a row of its own.
UNJUDGED = """
import sys, recsure.evaluation
if sys.argv[1] == "compare" and hasattr(recsure.evaluation, "Experiment"):
    recsure.evaluation.Experiment.judge = lambda *_: None
from recsure_tui.cli.main import main
main()
"""


def generate(shape: str, path: Path) -> None:
    """Seeded. `dense` is continuous on −10…10, the others are stars; in `heavy`, user 1 rates 100,000 items,
    and in `hit` everybody rates item 1."""
    users, items, each, steepness = SHAPES[shape]
    random = np.random.default_rng(0)
    fame = np.cumsum((np.arange(items) + 30.0) ** -steepness)
    if shape == "dense":
        cells = np.flatnonzero(random.random(users * items) < each / items)
    else:
        sizes = (
            np.full(users, each) if shape == "sparse" else (random.lognormal(0, 1, users) * each * 0.76).astype(int) + 1
        )
        user = np.repeat(np.arange(users), sizes)
        extra = {
            "heavy": np.arange(100_000),
            "hit": np.arange(users) * items,
            "catalogue": random.integers(users, size=items) * items + np.arange(items),
        }
        cells = np.sort(
            np.append(
                user * items + np.searchsorted(fame, random.random(len(user)) * fame[-1]), extra.get(shape, user[:0])
            )
        )
        cells = cells[np.diff(cells, prepend=-1) > 0]
        cells = cells[np.sort(random.permutation(len(cells))[: users * each])] if shape == "32m" else cells
    user, item = np.divmod(cells, items)
    liking = random.normal(size=users)[user] * random.normal(size=items)[item] + random.normal(size=len(cells))
    rating = np.clip(4 * liking, -10, 10).round(2) if shape == "dense" else np.clip(np.rint(3.4 + 0.8 * liking), 1, 5)
    stamps = random.integers(10**9, 16 * 10**8, len(cells))
    pyarrow.csv.write_csv(pa.table({"user": user + 1, "item": item + 1, "rating": rating, "time": stamps}), path)


def timed(work: Callable[[], object]) -> str:
    start = time.perf_counter()
    work()
    return f"{time.perf_counter() - start:.3g} s"


def through_python(data: str) -> Iterator[tuple[str, str]]:
    start, ratings = time.perf_counter(), recsure.load(data)
    yield "Python: load", f"{time.perf_counter() - start:.3g} s"
    yield "Ratings", f"{len(ratings):,}"
    user = ratings.users.labels[0].as_py()
    for similarity in SIMILARITIES:
        model = recsure.UserKNN(similarity=similarity)
        fit = timed(partial(model.fit, ratings))
        model.recommend(user)
        yield f"Python: {similarity}, fit; first user", f"{fit}; {timed(partial(model.recommend, user))}"
    few_rounds = {"hkv": ":iterations=2", "bpr": ":iterations=2", "bmf": ":sweeps=10"}  # time is in proportion
    with mock.patch.object(Experiment, "judge"):
        for spec in (name + few_rounds.get(name, "") for name in registered()):
            yield f"Python: compare `{spec}`", timed(partial(recsure.compare, ratings, spec, sample_users=SAMPLE))
    yield "Python: compare `pop`, with dislikes", timed(partial(recsure.compare, ratings, "pop", sample_users=SAMPLE))
    rows = next(model.recommend_blocks()).sample(100_000, replace=True)
    for format in formats.TEXT_FORMATS:
        yield f"Export 100,000 rows as {format}", timed(partial(formats.write, [rows], format, io.StringIO()))
    for measure in ("paper", "calibrated"):
        yield f"Python: study `{measure}`", timed(partial(recsure.study, ratings, measure, sample_users=SAMPLE))


def through_commands(data: str, folder: Path, is_huge: bool) -> Iterator[tuple[str, str]]:
    lines = {"inspect": ["inspect", data]}
    if not is_huge:
        lines["recommend --all to CSV"] = ["recommend", data, "--all", "-o", str(folder / "all.csv")]
    for name, arguments in lines.items():
        yield f"Command: {name}", f"{screens.seconds_of([*screens.RECSURE, *arguments], 1):.3g} s"
    streaming = [*screens.RECSURE, "recommend", data, "--all"]
    yield "Command: recommend --all, first rows", f"{screens.seconds_until(streaming, 'reliability', 1):.3g} s"


def through_screens(data: str) -> Iterator[tuple[str, str]]:
    start = time.perf_counter()
    with screens.terminal_for([*screens.RECSURE, data]) as app:
        app.until("Recommended for")
        yield "Screen: first recommendations", f"{time.perf_counter() - start:.3g} s"
        if not data.startswith("sample:"):
            latency = screens.moves(app, "Rated by {} ", count=30)[0]
            yield "Screen: cursor move while it tests, 95th percentile", f"{latency:.3g} s"
        app.drain(20 if "32m" in data else 4)  # until it has tested and calibrated
        yield "Screen: peak memory in Explore", f"{peak_megabytes(app.process.pid) / 1024:.2f} GiB"
        for key, name, mark in (
            ("4", "Data", "density"),
            ("3", "Reliability", "tracks error"),
            ("2", "Compare", "1 of 6 done"),
        ):
            app.send(key)
            yield f"Screen: {name}, first result", timed(partial(app.until, mark))
        yield "Screen: peak memory, all four screens", f"{peak_megabytes(app.process.pid) / 1024:.2f} GiB"


def source_of(shape: str, scratch: Path) -> str:
    if shape not in SHAPES:
        return f"sample:{shape}"
    if not (file := scratch / f"{shape}.csv").exists():
        generate(shape, file)
    return str(file)


def cost_in(checkout: Path, line: str, data: str, scratch: Path, is_judged: bool = False) -> str:
    """Of one command in a checkout's version. It runs on the first rows beforehand, to compile its kernels."""
    command, *options = line.split()
    places = {"PYTHONPATH": f"{checkout}/engine{os.pathsep}{checkout}/tui"}
    places |= {"XDG_CACHE_HOME": str(scratch / "cache"), "NUMBA_CACHE_DIR": str(scratch / "kernels")}
    with Path(data).open() as rows:
        (start := scratch / "start.csv").write_text("".join(rows.readlines(2**21)))
    for file in (start, data):
        shutil.rmtree(scratch / "cache", ignore_errors=True)  # of finished rows
        program = ["-m", "recsure_tui"] if is_judged else ["-c", UNJUDGED]
        arguments = [sys.executable, *program, command, file, *options, "-o", scratch / "out.csv"]
        began = time.perf_counter()
        process = subprocess.Popen(arguments, env=os.environ | places, stderr=subprocess.DEVNULL)
        _, status, used = os.wait4(process.pid, 0)
    seconds, cpu = time.perf_counter() - began, used.ru_utime + used.ru_stime
    return "failed" if status else f"{seconds:.3g} s ({cpu:.3g} s of CPU, {used.ru_maxrss / 2**20:.2f} GiB)"


def print_beside(other: Path, shapes: list[str], scratch: Path) -> None:
    print("| Shape | Command | This version | The other |\n|---|---|--:|--:|")
    for shape, line in HARDEST:
        if shape in shapes:
            costs = (
                cost_in(each, line, source_of(shape, scratch), scratch) for each in (Path(__file__).parents[1], other)
            )
            print(f"| {shape} | `{line}` | {' | '.join(costs)} |", flush=True)
        if shape in shapes and line.startswith("compare"):
            cost = cost_in(Path(__file__).parents[1], line, source_of(shape, scratch), scratch, is_judged=True)
            print(f"| {shape} | The same, with dislikes | {cost} | |", flush=True)


def print_models(shapes: list[str], scratch: Path) -> None:
    print(f"| Shape | {' | '.join(MODELS)} |\n|---|" + "--:|" * len(MODELS))
    for shape in (each for each in shapes if each in SHAPES):
        lines = (f"compare -r {model} --sample-users {SAMPLE}" for model in MODELS)
        costs = (cost_in(Path(__file__).parents[1], line, source_of(shape, scratch), scratch) for line in lines)
        print(f"| {shape} | {' | '.join(costs)} |", flush=True)


def print_everything(shapes: list[str], scratch: Path) -> None:
    table: dict[str, dict[str, str]] = {}
    for name in shapes:
        data = source_of(name, scratch)
        for part in (through_screens(data), through_commands(data, scratch, name == "32m"), through_python(data)):
            for job, figure in part:
                table.setdefault(job, {})[name] = figure
                print(name, job, figure, file=sys.stderr)
    print("| | " + " | ".join(shapes) + " |\n|---|" + "--:|" * len(shapes))
    for job, figures in table.items():
        print(f"| {job} | " + " | ".join(figures.get(name, "") for name in shapes) + " |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("scratch", type=Path)
    parser.add_argument("shapes", nargs="*", default=["paper", *SHAPES])
    parser.add_argument("--beside", type=Path)
    parser.add_argument("--models", action="store_true")
    given = parser.parse_intermixed_args()
    given.scratch.mkdir(parents=True, exist_ok=True)
    with recsure.Job(on_note=lambda note: None).running():
        if given.beside:
            print_beside(given.beside, given.shapes, given.scratch)
        elif given.models:
            print_models(given.shapes, given.scratch)
        else:
            print_everything(given.shapes, given.scratch)
