"""Explore's own questions."""

from collections.abc import Mapping

from recsure.data.scale import Scale
from recsure_tui.screens.form import Form
from recsure_tui.widgets.sheet import Row, item_name
lazy from recsure.models.spec import RECOMMENDERS, recommender


def ranker_form(spec: str) -> Form[str]:
    """Answers with a SPEC, or with "" for kNN's own order."""

    def checked(typed: str) -> str:
        recommender(typed or "knn")
        return "" if typed == "knn" else typed

    help = f"{', '.join(RECOMMENDERS)} or my_module.MyModel, with parameters as in ub:k=50. The figures stay kNN's."
    return Form.asking("Rank with", "recommender", help, spec or "knn", checked)


def rating_form(guest: Mapping[str, float], row: Row, scale: Scale) -> Form[dict[str, float]]:
    """Answers with the guest's ratings after the change."""

    def rated(typed: str) -> dict[str, float]:
        others = {item: rating for item, rating in guest.items() if item != row["item"]}
        return others | {row["item"]: scale.checked(typed)} if typed else others

    help = f"From {scale.low:g} to {scale.high:g}. Leave it empty to remove the rating."
    return Form.asking(f"Rate {item_name(row)}", "rating", help, guest.get(row["item"]), rated)
