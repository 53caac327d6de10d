"""recsure: how far a recommender can be trusted.

The imports are lazy, so that the app can paint before NumPy and Numba are loaded.
"""

from recsure import errors
from recsure.version import __version__
lazy from recsure._runtime.cluster import Cluster
lazy from recsure._runtime.work import Job
lazy from recsure.data.options import ReadOptions
lazy from recsure.data.profiles import Profiles
lazy from recsure.data.ratings import Ratings
lazy from recsure.errors import InputError
lazy from recsure.evaluation.comparison import compare
lazy from recsure.evaluation.inspection import inspect
lazy from recsure.evaluation.runs import audit
lazy from recsure.evaluation.studies import study
lazy from recsure.evaluation.tuning import tune
lazy from recsure.io.fetch import fetch
lazy from recsure.io.load import load
lazy from recsure.io.profile import load_profile
lazy from recsure.io.source import read_standard_input
lazy from recsure.models.base import Recommender, Scorer
lazy from recsure.pipeline.answers import Pipeline, UserKNN
lazy from recsure.reporting.files import report
lazy from recsure.uncertainty.evidence import Evidence
lazy from recsure.uncertainty.factors import Factor, Measure

__all__ = [
    "Cluster",
    "Evidence",
    "Factor",
    "InputError",
    "Job",
    "Measure",
    "Pipeline",
    "Profiles",
    "Ratings",
    "ReadOptions",
    "Recommender",
    "Scorer",
    "UserKNN",
    "__version__",
    "audit",
    "compare",
    "errors",
    "fetch",
    "inspect",
    "load",
    "load_profile",
    "read_standard_input",
    "report",
    "study",
    "tune",
]
