"""The line-up of a comparison."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from recsure._runtime import work
from recsure.errors import InputError
from recsure.evaluation.oracles import SKYLINES, Oracle
from recsure.evaluation.runs import Run
from recsure.io.load import Data
from recsure.models.base import name_of
from recsure.models.knn.settings import PRESETS, KnnSettings
from recsure.models.own import fresh, is_model
from recsure.models.specs import Spec
from recsure.pipeline.answers import Pipeline
from recsure.pipeline.stages import model_and_limit


@dataclass(frozen=True, eq=False)
class Candidate:
    """One row of a comparison. Its `source` is a Spec, a Run, a model, or a function that builds a model."""

    name: str
    source: Any

    @classmethod
    def of(cls, source: Any, name: str | None = None) -> Self:
        """From a SPEC, a model or a function. A SPEC is named as it was typed."""
        if isinstance(source, str):
            return cls(name or source, Spec.parse(source, SKYLINES))
        if isinstance(source, Spec):
            return cls(name or str(source), source)
        return cls(name or name_of(_limited(source, KnnSettings())), source)

    @classmethod
    def of_run(cls, name: str, data: Data, has_test: bool) -> Self:
        if not has_test:
            raise InputError(
                f"the run {name} needs `test=`: ratings that its model did not train on. "
                "`recsure split` writes a training and a test file for that"
            )
        return cls(name, Run(name, data))

    @property
    def spec(self) -> Spec | None:
        return self.source if isinstance(self.source, Spec) else None

    @property
    def run(self) -> Run | None:
        return self.source if isinstance(self.source, Run) else None

    @property
    def is_skyline(self) -> bool:
        return self.spec is not None and self.spec.name in SKYLINES

    def build(self, options: KnnSettings, **classes: float) -> Any:
        """A fresh, unfitted model. `options` are what a SPEC starts from, and `classes` the thresholds."""
        if self.run or self.is_skyline:  # their lists are fixed
            options = options.changed(max_dislike=None)
        return _limited(fresh(self.source) if is_model(self.source) else self.source, options, **classes)


def _limited(source: Any, options: KnnSettings, **classes: float) -> Any:
    """The model, in a pipeline if it has a limit on dislikes."""
    model, limit = model_and_limit(source, options)
    if limit is None:
        return model
    if isinstance(model, Oracle):
        raise InputError(f"{model.name} has fixed lists, so it takes no `max_dislike=`")
    return Pipeline.of(model, max_dislike=limit, seed=options.seed, **classes)


def default_line_up(feedback: str, options: KnnSettings) -> list[Candidate]:
    """kNN, the strongest models for this kind of data, and the yardsticks. The paper's kNN shows what was gained."""
    if feedback == "clicks":
        return [Candidate.of(spec) for spec in ("knn", "ease", "rp3beta", "pop", "random")]
    restored = {name: value for name, value in PRESETS["paper"].items() if name in ("similarity", "centre", "sort")}
    restored = {name: value for name, value in restored.items() if options.given.get(name, value) != value}
    paper = [] if options.preset else [Spec.parse("knn:preset=paper").changed(**restored)]
    return [Candidate.of(spec) for spec in ("knn", *paper, "wary", "bmf", "pop", "random")]


def named_candidates(models: Any) -> list[Candidate]:
    """From one recommender, several, or a dict that names them."""
    if isinstance(models, Mapping):
        return [Candidate.of(model, name) for name, model in models.items()]
    is_several = isinstance(models, Iterable) and not isinstance(models, str)
    return [Candidate.of(model) for model in (models if is_several else [models])]


def note_unused(options: KnnSettings, line_up: Sequence[Candidate]) -> None:
    """Say which of the given options no candidate takes. The seed and the limit on dislikes hold for all."""
    used = {"seed", "max_dislike"}.union(*(each.spec.inherited(options) for each in line_up if each.spec))
    if unused := [f"`{name}=`" for name in options.given if name not in used]:
        work.note(
            f"Ignored: {', '.join(unused)}. Such options apply only to a SPEC that names knn and does not set them "
            "itself. Any other recommender takes its parameters in its SPEC, as in ub:k=3"
        )
