"""Explore's own questions."""

from collections.abc import Mapping

from recsure.data import Scale
from recsure_tui.screens.form import Form
from recsure_tui.widgets.sheet import Row, item_name
lazy from recsure.models import Spec, registered


def ranker_form(spec: Spec | None) -> Form[Spec]:
    def checked(typed: str) -> Spec:
        (parsed := Spec.parse(typed or "knn")).build()
        return parsed

    help = f"{', '.join(registered())} or my_module.MyModel, with parameters as in ub:k=50."
    return Form.asking("Rank with", "recommender", help, str(spec or "knn"), checked)


def rating_form(guest: Mapping[str, float], row: Row, scale: Scale) -> Form[dict[str, float]]:
    """Answers with the guest's ratings after the change."""

    def rated(typed: str) -> dict[str, float]:
        others = {item: rating for item, rating in guest.items() if item != row["item"]}
        return others | {row["item"]: scale.checked(typed)} if typed else others

    help = f"From {scale.low:g} to {scale.high:g}. Leave it empty to remove the rating."
    return Form.asking(f"Rate {item_name(row)}", "rating", help, guest.get(row["item"]), rated)
