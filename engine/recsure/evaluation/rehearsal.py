"""A second process that helps to compile the kernels of the first default comparison.

Numba compiles one kernel at a time in each process. So while the comparison begins with its first recommender, this
process runs the others on a few of the ratings, which leaves their kernels in the cache. No result comes from it.
"""

import atexit
import pickle
import subprocess
import sys
from contextlib import suppress
from queue import SimpleQueue
from threading import Thread

lazy import numpy as np

from recsure._runtime import work
from recsure._runtime.drafts import undone_on_failure
from recsure._runtime.jit import can_store, is_stored
from recsure.data.options import ReadOptions
from recsure.evaluation.protocol import Protocol
from recsure.models.knn.settings import KnnSettings
lazy from recsure.data.ratings import Ratings
lazy from recsure.evaluation import candidates, experiment, folds
lazy from recsure.io.build import with_enough_ratings

RATINGS = 5000
SIGN = "_strongest"  # a kernel that every default line-up uses, and that kNN does not


class Rehearsal:
    """Make it early, so that the process has its libraries by the time that the ratings have been read."""

    def __init__(self) -> None:
        self._request: SimpleQueue[bytes] = SimpleQueue()
        self._process: subprocess.Popen[bytes] | None = None
        job, nowhere = work.current(), subprocess.DEVNULL
        if job.threads > 1 and not job.cluster and not is_stored(SIGN) and can_store():
            with suppress(OSError):
                command = [sys.executable, "-P", "-m", __name__]
                self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=nowhere, stderr=nowhere)
                atexit.register(self._process.kill)
                Thread(target=self._attend, args=[self._process], daemon=True).start()

    def _attend(self, process: subprocess.Popen[bytes]) -> None:
        with undone_on_failure(process.kill):
            process.communicate(self._request.get())

    def begin(self, ratings: Ratings, options: KnnSettings) -> None:
        if self._process:
            is_among_few = np.zeros(len(ratings), bool)
            is_among_few[:RATINGS] = True
            self._request.put(pickle.dumps((with_enough_ratings(ratings.where(is_among_few), ReadOptions()), options)))


def main() -> None:
    trial_type = experiment.Experiment  # this loads the libraries, before the wait
    ratings, options = pickle.load(sys.stdin.buffer)
    with work.Job(threads=1).running():
        trial = trial_type(folds.Split(ratings, Protocol()), options)
        list(trial.score(candidates.default_line_up(ratings.feedback, options)[1:]))


if __name__ == "__main__":
    main()
