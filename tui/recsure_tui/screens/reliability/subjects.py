"""What the Reliability screen studies: kNN, and the recommender that Explore uses. Workers call all of this."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

lazy from pandas import DataFrame

from recsure.errors import InputError
from recsure.models import PAPER_SIMILARITIES, KnnSettings
from recsure_tui.session import Ranker
lazy from recsure.evaluation import Findings, Split, Study, grouped, hit_summary, study_table

# A dataclass does not read an alias, so the engine stays unloaded.
type Found = Findings | None
type Frame = DataFrame | None


@dataclass(frozen=True, eq=False)
class Subject:
    """A row of the summary. Its `measure` is paper, calibrated, p_hit, or lists if it predicts nothing."""

    name: str
    ranker: Ranker  # None is kNN
    measure: str
    figures: Mapping[str, Any] = field(default_factory=dict)
    findings: Found = None
    hits: Frame = None  # on clicks, what was promised and what happened
    is_variant: bool = False  # kNN under another similarity than Explore's
    missing_reason: str = ""


def other_similarities(knn: KnnSettings) -> list[str]:
    """The publication's kNN is studied as it was there: under each of its similarities."""
    return [each for each in PAPER_SIMILARITIES if each != knn.similarity and knn.centre == "mean"]


def subjects(split: Split, knn: KnnSettings, ranker: Ranker) -> Iterator[Subject]:
    """Explore's recommender comes first."""
    if split.ratings.feedback == "clicks":
        yield from (_of_clicks(split, knn, each) for each in ([ranker, None] if ranker else [None]))
        return
    if ranker and hasattr(ranker.build(knn), "estimate"):
        yield _of_predictions(next(Study([knn], recommender=ranker).run(split)), ranker)
    elif ranker:
        yield Subject(str(ranker), ranker, "lists")
    papers = Study([knn, *(knn.changed(similarity=each) for each in other_similarities(knn))], "paper").run(split)
    yield _of_predictions(next(papers))
    yield _of_predictions(next(Study([knn], "calibrated").run(split)))
    yield from (_of_predictions(stage, is_variant=True) for stage in papers)


def _of_predictions(stage: list[Findings], ranker: Ranker = None, is_variant: bool = False) -> Subject:
    (found,) = stage
    name = str(ranker) if ranker else f"knn:{found.subject['similarity']}"
    figures = study_table(stage, "summary").iloc[0].to_dict()
    return Subject(name, ranker, found.measure, figures, found, is_variant=is_variant)


def _of_clicks(split: Split, knn: KnnSettings, ranker: Ranker) -> Subject:
    name = str(ranker or "knn")
    try:
        outcomes = Study([knn], recommender=ranker or "knn").lists(split).outcomes()
    except InputError as error:
        return Subject(name, ranker, "p_hit", missing_reason=str(error))
    return Subject(name, ranker, "p_hit", hit_summary(outcomes).iloc[0].to_dict(), hits=grouped(outcomes))


def summary(studied: list[Subject]) -> DataFrame:
    rows = [{**each.figures, "recommender": each.name, "measure": each.measure} for each in studied]
    table = DataFrame(rows)
    keys = ["recommender", "measure"]
    return table[[*keys, *table.columns.drop(keys)]].assign(_place=range(len(rows)))
