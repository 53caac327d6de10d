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
ONE_USER = Option(["--user"], metavar="ID", help="The user.")
PROFILE = Option(
    ["--profile"],
    type=PATH,
    metavar="FILE",
    help="A guest: a file of item,rating rows, or an export from Letterboxd, IMDb or Goodreads.",
)
ITEM = Option(["--item"], required=True, metavar="ID", help="The item.")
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


def user_of(request: Request, ratings: recsure.Ratings) -> str | dict[str, float]:
    user = request["user"] if request["profile"] is None else recsure.load_profile(request["profile"], ratings)
    ratings.profile(user)  # an unknown user is refused before a slow ranker is fitted
    return user


@command(USER, *neighbour_options())
def neighbours(request: Request) -> None:
    """A user's neighbours, nearest first."""
    request.write(fitted(request).neighbours(request["user"]))


@command(
    ONE_USER,
    PROFILE,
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
    user = user_of(request, ratings)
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


@command(
    ONE_USER,
    PROFILE,
    ITEM,
    Option(["--view"], type=click.Choice(["neighbours", "items"]), help="[default: neighbours, or items with -r]"),
    RecommenderOption("Explain this one's score."),
    *neighbour_options(),
)
def explain(request: Request) -> None:
    """The raters behind a prediction, or the user's own items behind a suggestion.

    The neighbours' contributions add up to what they add to the baseline, or to the user's own mean. The items' add up
    to the recommender's score; for knn, to the item's support among the neighbours.
    """
    if (request["user"] is None) == (request["profile"] is None):
        raise click.UsageError("give one of --user ID and --profile FILE")
    pipeline = recsure.Pipeline.of(request["recommender"] or "knn", **pipeline_options(request))
    view = request["view"] or ("neighbours" if pipeline.ranker is pipeline.knn else "items")
    ratings = request.load()
    user = user_of(request, ratings)
    ratings.items.number(request["item"])
    request.write(pipeline.fit(ratings).explain(user, request["item"], view))


@command(
    ITEM,
    Option(["--view"], type=click.Choice(["facts", "similar", "audience"]), default="facts", help="[default: facts]"),
    Option(["-n"], type=click.IntRange(1), metavar="N", help="Rows. [default: 20 similar items, or every user]"),
    RecommenderOption("Predict the audience with this one, if it predicts ratings.", default="knn"),
    *threshold_options,
    *neighbour_options(),
)
def item(request: Request) -> None:
    """One item: its ratings, similar items, or who would like it."""
    pipeline, ratings = recsure.Pipeline.of(request["recommender"], **pipeline_options(request)), request.load()
    ratings.items.number(request["item"])
    request.write(pipeline.fit(ratings).item(request["item"], request["view"], request["n"]))
