"""Time each job beside its peers, in one run, and print the table. Run nothing else meanwhile.

Usage: python benchmarks/run.py DATA_FOLDER PEERS_ENVIRONMENT [JOB ...]

The folder holds `ml-1m` and, for rp3beta, `gowalla` with the published train.txt and test.txt.
"""

import json
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
import screens

import recsure
from recsure.data.split import held_out
from recsure.evaluation import Candidate, Experiment, Protocol, Split
from recsure.models import KnnSettings

HERE = Path(__file__).parent
TURNS = 11  # VisiData and the launches take turns, so that all meet the same swings of the machine
JOBS = {  # what it is, the peers, the target
    "predict": ("Fit user kNN, predict a held-out fifth", ["LensKit"], 50),
    "recommend": ("Fit user kNN, top 10 for every user", ["LensKit"], 100),
    "ub": ("`ub`: fit, top 10 for all", ["similaripy"], 2),
    "ib": ("`ib`: fit, top 10 for all", ["similaripy", "implicit"], 2),
    "hkv": ("`hkv`: fit, top 10 for all", ["implicit"], 2),
    "bpr": ("`bpr`: fit, top 10 for all", ["implicit"], 2),
    "ease": ("`ease`: fit, top 10 for all", ["irspack"], 2),
    "rp3beta": ("`rp3beta` on Gowalla: fit, top 20 for all", ["similaripy"], 2),
    "bmf": ("`bmf`: fit, predict a held-out fifth", ["myFM"], 10),
    "metrics": ("Twelve metrics for every list", ["pytrec_eval"], 2),
}


class Bench:
    def __init__(self, data: Path, peers: Path, folder: Path) -> None:
        self.data, self.gowalla, self.peers, self.folder = data / "ml-1m", data / "gowalla", peers, folder
        ratings = recsure.load(self.data)
        self.frame, is_test = ratings.to_frame().fillna(0).astype(int), held_out(ratings, "random", 0.2, 0)
        self.movielens = [self.frame.loc[rows, ["user", "item", "rating"]] for rows in (~is_test, is_test)]

    def prepare(self, job: str) -> None:
        clicks = (
            recsure.load(self.gowalla / name, adjacency=True).to_frame().astype(int)
            for name in ("train.txt", "test.txt")
        )
        self.train, self.test = clicks if job == "rp3beta" else self.movielens
        self.train.to_parquet(self.folder / "train.parquet", index=False)
        self.test.to_parquet(self.folder / "test.parquet", index=False)

    def side(self, python: Path | str, script: str, job: str) -> tuple[float, str]:
        done = subprocess.run([python, HERE / script, job, self.folder], check=True, capture_output=True, text=True)
        measured = json.loads(done.stdout.splitlines()[-1])
        return measured["seconds"], f"{self.quality(job)}, {measured['megabytes']:.0f} MB"

    def quality(self, job: str) -> str:
        result = pd.read_parquet(self.folder / "result.parquet")
        if job.startswith("metrics"):
            return f"nDCG {result.ndcg.mean():.3f}"
        if job.startswith(("predict", "bmf")):
            found = self.test.merge(result[["user", "item", "prediction"]].astype({"user": int, "item": int}))
            errors = (found.prediction - found.rating).abs()
            return f"MAE {errors.mean():.3f}" if "predict" in job else f"RMSE {(errors**2).mean() ** 0.5:.3f}"
        run = result.filter(["user", "item", "rank", "score"])
        split = Split(recsure.load(self.train), Protocol(test="test", at=20 if "rp3beta" in job else 10), self.test)
        (scored,) = Experiment(split, KnnSettings()).score([Candidate.of_run(job, run, has_test=True)])
        return f"nDCG {scored.rows[scored.cutoffs[0]]['ndcg']:.3f}"

    def engine(self, job: str) -> Iterator[str]:
        name, peers, target = JOBS[job]
        self.prepare(job)
        ours = self.side(sys.executable, "ours.py", job)
        for peer in peers:
            yield row(name, ours, peer, self.side(self.peers / "bin/python", "peers.py", f"{job}/{peer}"), target)

    def terminal(self) -> Iterator[str]:
        csv, tenfold = self.folder / "ratings.csv", self.folder / "tenfold.csv"
        self.frame.to_csv(csv, index=False)
        pd.concat(self.frame.assign(user=self.frame.user + 10_000 * n) for n in range(10)).to_csv(tenfold, index=False)
        explore, stock = screens.explore(self.data), (screens.stock_moves(), "")  # this compiles the kernels too
        command = [str(self.peers / "bin/vd"), "--nothing", str(csv)]
        turns = [(screens.seconds_until_still(command), *screens.launches(self.data)) for _ in range(TURNS)]
        loading, first, new, again = map(statistics.median, zip(*turns, strict=True))
        visidata = loading, ""
        yield row(
            "Launch to first recommendations, on data opened before", (again, ""), "VisiData, loading", visidata, 2
        )
        yield row("The same on new data", (new, ""), "VisiData, loading", visidata, 2)
        inspect, larger = (screens.seconds_of([*screens.RECSURE, "inspect", str(path)]) for path in (csv, tenfold))
        yield row("`inspect` a million-row CSV", (inspect, ""), "VisiData, loading", visidata, 2)
        yield row("Cursor move, 95th percentile", (explore["latency"], ""), "A stock DataTable", stock, 2)
        yield f"\nTen times the rows take `inspect` {larger / inspect:.1f} times as long."
        yield f"A cursor move sends at most {explore['bytes'] / 1000:.1f} KB; idle, {explore['idle']} bytes."
        item, rating = (f"{1000 * explore[name]:.0f} ms" for name in ("item", "rating"))
        yield f"At the 95th percentile, an item opens in {item}, and a guest's list follows a rating in {rating}."
        yield f"After five seconds of a held arrow key, the screen is {1000 * explore['behind']:.0f} ms behind."
        yield f"With empty caches, the launch takes {first:.2f} s: {first / again:.2f} times a later one."
        ends = ", ".join(f"{screens.seconds_to_end(self.data, key):.2f}" for key in ("q", "\x03", None))
        yield f"During a comparison, q, Ctrl-C and a dropped connection end the process in {ends} s."


def row(job: str, ours: tuple[float, str], peer: str, theirs: tuple[float, str], target: float) -> str:
    cells = [f"{seconds:.3g} s" + f" ({quality})" * bool(quality) for seconds, quality in (ours, theirs)]
    return f"| {job} | {cells[0]} | {peer}: {cells[1]} | **{theirs[0] / ours[0]:.3g}×** | {target}× |"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, recsure.Job(on_note=lambda note: None).running():
        bench = Bench(Path(sys.argv[1]), Path(sys.argv[2]), Path(scratch))
        print("| Job | recsure | Peer | Ratio | Target |\n|---|---|---|--:|--:|")
        for wanted in sys.argv[3:] or [*JOBS, "terminal"]:
            for line in bench.terminal() if wanted == "terminal" else bench.engine(wanted):
                print(line, flush=True)
