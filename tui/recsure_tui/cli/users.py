"""The commands about single users and predictions."""

from typing import Any

import click
from click import Option

import recsure
from recsure.evaluation import Protocol
from recsure.models import KnnSettings
from recsure_tui.cli.options import PATH, RecommenderOption, neighbour_options, options_of
from recsure_tui.cli.request import Request, command

USER = Option(["--user"], required=True, metavar="ID", help="The user.")
CALIBRATED = Option(
    ["--calibrated"], is_flag=True, help="Add the expected error, an 80% range, p_like and p_dislike; or p_hit."
)


THRESHOLDS = ("relevant", "anti_relevant")
threshold_options = options_of(Protocol, without=Protocol.declared.keys() - THRESHOLDS)


def pipeline_options(request: Request) -> dict[str, Any]:
    return request.given(KnnSettings) | {
        name: getattr(Protocol(**request.given(Protocol)), name) for name in THRESHOLDS
    }


def fitted(request: Request) -> recsure.Pipeline:
    return recsure.Pipeline(**pipeline_options(request)).fit(request.load())


@command(USER, *neighbour_options())
def neighbours(request: Request) -> None:
    """A user's neighbours, nearest first."""
    request.write(fitted(request).neighbours(request["user"]))


@command(
    Option(["--user"], metavar="ID", help="The user."),
    Option(["--profile"], type=PATH, metavar="FILE", help="A guest: a file of item,rating rows."),
    Option(["--all"], is_flag=True, help="Every user."),
    Option(["-n"], type=click.IntRange(1), default=10, metavar="N", help="Items per user. [default: 10]"),
    RecommenderOption("Rank with this one and, if it predicts ratings, predict with it.", default="knn"),
    CALIBRATED,
    *threshold_options,
    *options_of(KnnSettings),
)
def recommend(request: Request) -> None:
    """Top items, each with a prediction and its reliability.

    Reliability orders the predictions of one data set, with about 0.5 in the middle. It is not a probability.
    """
    if request["all"] + (request["user"] is not None) + (request["profile"] is not None) != 1:
        raise click.UsageError("give one of --user ID, --profile FILE and --all")
    pipeline = recsure.Pipeline.of(request["recommender"], **pipeline_options(request))
    ratings, n, calibrated = request.load(), request["n"], request["calibrated"]
    if request["all"]:
        request.stream(pipeline.fit(ratings).recommend_blocks(n, calibrated=calibrated))
        return
    user = request["user"] if request["profile"] is None else recsure.load_profile(request["profile"], ratings)
    ratings.profile(user)  # an unknown user is refused before a slow ranker is fitted
    request.write(pipeline.fit(ratings).recommend(user, n, calibrated=calibrated))


@command(
    Option(["--pairs"], required=True, type=PATH, metavar="FILE", help="A file of user,item rows."),
    RecommenderOption("Predict with this one.", default="knn"),
    CALIBRATED,
    *threshold_options,
    *neighbour_options(),
)
def predict(request: Request) -> None:
    """A prediction and its reliability for each pair in a file."""
    pipeline = recsure.Pipeline(request["recommender"], request["recommender"], **pipeline_options(request))
    request.write(pipeline.fit(request.load()).predict(request["pairs"], calibrated=request["calibrated"]))


@command(USER, Option(["--item"], required=True, metavar="ID", help="The item."), *neighbour_options())
def explain(request: Request) -> None:
    """The raters behind a prediction.

    Their contributions add up to what the neighbours add to the baseline, or to the user's own mean.
    """
    request.write(fitted(request).explain(request["user"], request["item"]))
