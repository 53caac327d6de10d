"""recsure: how far a recommender can be trusted.

Names load on first use, so that the app can paint, and `--help` can answer, before NumPy and Numba are imported.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from recsure.cluster import Cluster as Cluster
    from recsure.data.profiles import Profiles as Profiles
    from recsure.data.ratings import Ratings as Ratings
    from recsure.data.reading.load import load as load
    from recsure.errors import InputError as InputError
    from recsure.evaluation.compare import compare as compare
    from recsure.evaluation.runs import audit as audit
    from recsure.evaluation.study import study as study
    from recsure.evaluation.tuning import tune as tune
    from recsure.inspection import inspect as inspect
    from recsure.neighbours.evidence import Evidence as Evidence
    from recsure.recommenders.base import Recommender as Recommender
    from recsure.recommenders.base import Scorer as Scorer
    from recsure.recommenders.knn import UserKNN as UserKNN
    from recsure.reliability.framework import Factor as Factor
    from recsure.reliability.framework import Measure as Measure
    from recsure.work import Job as Job

__version__ = "0.1.0"

_HOMES = {
    "Cluster": "cluster",
    "Evidence": "neighbours.evidence",
    "Factor": "reliability.framework",
    "InputError": "errors",
    "Job": "work",
    "Measure": "reliability.framework",
    "Profiles": "data.profiles",
    "Ratings": "data.ratings",
    "Recommender": "recommenders.base",
    "Scorer": "recommenders.base",
    "UserKNN": "recommenders.knn",
    "audit": "evaluation.runs",
    "compare": "evaluation.compare",
    "inspect": "inspection",
    "load": "data.reading.load",
    "study": "evaluation.study",
    "tune": "evaluation.tuning",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'recsure' has no attribute {name!r}")
    return getattr(import_module(f"recsure.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*_HOMES, "__version__"]
