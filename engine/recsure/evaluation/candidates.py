"""The line-up of a comparison. Every entry is checked here, before any work starts."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from recsure.data.scale import Thresholds
from recsure.errors import InputError
from recsure.evaluation.folds import Fold
from recsure.evaluation.oracles import AntiSkyline, Oracle, Skyline
from recsure.evaluation.runs import Run
from recsure.io.load import Data
from recsure.models.base import Model, Recommender
from recsure.models.knn.settings import PAPER_SIMILARITIES
from recsure.models.registry import registered
from recsure.models.spec import Catalogue, fresh, recommender
from recsure.pipeline import UserKNN

COMPARABLE: Catalogue = {**registered(), "knn": UserKNN, Skyline.name: Skyline, AntiSkyline.name: AntiSkyline}


@dataclass(frozen=True)
class Candidate:
    name: str
    make: Callable[[], Recommender]
    is_skyline: bool = False
    is_run: bool = False

    def fitted(self, fold: Fold, thresholds: Thresholds) -> Recommender:
        model = self.make()
        model.fit(fold.train)
        if isinstance(model, Oracle):
            model.look_at(fold, thresholds)
        return model


def default_specs(knn: Mapping[str, Any]) -> list[str]:
    """kNN under the paper's five similarities, the model that learns from dislikes, and the yardsticks."""
    similarities = PAPER_SIMILARITIES[: 1 if knn.get("centre") == "baseline" else None]
    return [*(f"knn:similarity={name}" for name in similarities), "wary", "pop", "random"]


def entry(model: Any, knn: Mapping[str, Any], name: str | None = None) -> Candidate:
    """From a SPEC, a model, or a function that builds one. `knn` has the settings that a SPEC starts from."""
    make: Callable[[], Recommender]
    if isinstance(model, str):
        make, name = partial(recommender, model, knn, COMPARABLE), name or model
    elif isinstance(model, Recommender) or callable(model):
        make = partial(fresh, model)
    else:
        raise InputError(f"{model!r} is not a recommender: give a name such as 'pop', or a model with fit and rank")
    if not isinstance(made := make(), Recommender):
        raise InputError(f"{type(made).__name__} is not a recommender: it needs the methods fit and rank")
    return Candidate(
        name or (repr(made) if isinstance(made, Model) else type(made).__name__), make, isinstance(made, Skyline)
    )


def run_entry(name: str, data: Data, has_test: bool) -> Candidate:
    if not has_test:
        raise InputError(
            f"the run {name} needs --test FILE: ratings that its model did not train on. "
            "`recsure split` writes a training and a test file for that"
        )
    return Candidate(name, Run(name, data).unfitted, is_run=True)


def line_up(models: Any, runs: Mapping[str, Data], knn: Mapping[str, Any], has_test: bool) -> list[Candidate]:
    if models is None:
        models = [] if runs else default_specs(knn)
    if isinstance(models, Mapping):
        entries = [entry(model, knn, name) for name, model in models.items()]
    else:
        several = isinstance(models, Iterable) and not isinstance(models, str)
        entries = [entry(model, knn) for model in (models if several else [models])]
    if not (entries := entries + [run_entry(name, data, has_test) for name, data in runs.items()]):
        raise InputError("there is nothing to compare: name a recommender or a run")
    return entries
