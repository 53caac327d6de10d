"""Explore's own questions."""

from pathlib import Path

from recsure.data import Scale
from recsure.errors import InputError
from recsure_tui.screens.form import Form
from recsure_tui.session import Session
from recsure_tui.widgets.sheet import Row, item_name
lazy from recsure.models import KnnSettings, Spec, registered

LIMITS = ("min_reliability", "max_dislike")
OPTIONS = ("similarity", "k", "shrink", "min_overlap", "centre", "sort", *LIMITS, "preset")
NEED_RATINGS = ("centre", "max_dislike", "preset")


def knn_form(title: str, names: tuple[str, ...], session: Session) -> Form[KnnSettings]:
    """It shows the defaults that hold on this data, and only the settings that mean something there."""
    feedback = session.ratings.feedback if session.ratings else "ratings"
    names = tuple(n for n in names if feedback != "clicks" or n not in NEED_RATINGS or n in session.knn.given)
    return Form.of(title, session.knn, names, lambda knn: knn.suited_to(feedback))


def spec_form(title: str, spec: Spec | str) -> Form[Spec]:
    def checked(typed: str) -> Spec:
        (parsed := Spec.parse(typed or "knn")).build()
        return parsed

    help = f"{', '.join(registered())} or my_module.MyModel, with parameters as in ub:k=50."
    return Form.asking(title, "recommender", help, str(spec), checked)


def rating_form(row: Row, rating: float | None, scale: Scale) -> Form[dict[str, float | None]]:
    def accept(typed: str) -> dict[str, float | None]:
        return {row["item"]: scale.checked(typed) if typed else None}

    help = f"From {scale.low:g} to {scale.high:g}. Leave it empty to remove the rating."
    return Form.asking(f"Rate {item_name(row)}", "rating", help, rating, accept)


def profile_form(path: str | None) -> Form[str]:
    def checked(typed: str) -> str:
        if typed and not Path(typed).expanduser().is_file():
            raise InputError(f"{typed}: no such file")
        return typed and str(Path(typed).expanduser().absolute())

    help = "An export from Letterboxd, IMDb or Goodreads, or rows of item,rating. Leave it empty for the plain guest."
    return Form.asking("Be the guest in a file", "file", help, path, checked)
