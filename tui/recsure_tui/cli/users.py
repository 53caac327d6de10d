"""The commands about single users and predictions."""

import click
from click import Option

import recsure
from recsure.models.knn.settings import KnnSettings
from recsure_tui.cli.options import PATH, neighbour_options, options_of
from recsure_tui.cli.request import Request, command
lazy from recsure.io.profile import load_profile
lazy from recsure.models.spec import knn_and_ranker

USER = Option(["--user"], required=True, metavar="ID", help="The user.")
CALIBRATED = Option(["--calibrated"], is_flag=True, help="Add the expected error, an 80% range, p_like and p_dislike.")


def fitted(request: Request) -> recsure.UserKNN:
    settings = request.given(KnnSettings)
    return recsure.UserKNN(**settings).fit(request.load())


@command(USER, *neighbour_options())
def neighbours(request: Request) -> None:
    """A user's neighbours, nearest first."""
    request.write(fitted(request).neighbours(request["user"]))


@command(
    Option(["--user"], metavar="ID", help="The user."),
    Option(["--profile"], type=PATH, metavar="FILE", help="A guest: a file of item,rating rows."),
    Option(["--all"], is_flag=True, help="Every user."),
    Option(["-n"], type=click.IntRange(1), default=10, metavar="N", help="Items per user. [default: 10]"),
    Option(["-r", "--recommender"], metavar="SPEC", help="Rank with this recommender; the figures stay kNN's."),
    CALIBRATED,
    *options_of(KnnSettings),
)
def recommend(request: Request) -> None:
    """Top items, each with a prediction and its reliability.

    Reliability orders the predictions of one data set, with about 0.5 in the middle. It is not a probability.
    """
    if request["all"] + (request["user"] is not None) + (request["profile"] is not None) != 1:
        raise click.UsageError("give one of --user ID, --profile FILE and --all")
    model, ranker = knn_and_ranker(request["recommender"], request.given(KnnSettings))
    ratings, options = request.load(), {"ranker": ranker, "calibrated": request["calibrated"]}
    user = request["user"] if request["profile"] is None else load_profile(request["profile"], ratings)
    if user is not None:
        ratings.profile(user)  # an unknown user is refused before a slow ranker is fitted
    for each in filter(None, (model, ranker)):
        each.fit(ratings)
    if user is None:
        request.stream(model.recommend_blocks(request["n"], **options))
    else:
        request.write(model.recommend(user, request["n"], **options))


@command(
    Option(["--pairs"], required=True, type=PATH, metavar="FILE", help="A file of user,item rows."),
    CALIBRATED,
    *neighbour_options(),
)
def predict(request: Request) -> None:
    """A prediction and its reliability for each pair in a file."""
    request.write(fitted(request).predict(request["pairs"], calibrated=request["calibrated"]))


@command(USER, Option(["--item"], required=True, metavar="ID", help="The item."), *neighbour_options())
def explain(request: Request) -> None:
    """The raters behind a prediction.

    Their contributions add up to the shift from the user's own mean.
    """
    request.write(fitted(request).explain(request["user"], request["item"]))
