"""The groups of columns in Compare's tables."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from functools import partial

from recsure.reporting import SIGNIFICANT, described
from recsure.reporting.text import is_missing
from recsure_tui.widgets.panel import BAD, FAINT, FAIR, GOOD, Line
from recsure_tui.widgets.sheet import Column, Row, column
lazy from recsure import Ratings

EXPECTED = "expected_dislikes"
PARTS = {
    "relevant": ("█", GOOD),
    "borderline": ("▒", FAIR),
    "anti_relevant": ("x", f"bold {BAD}"),
    "unknown": ("·", FAINT),
}
DECISIONS = {"pass": ("✓ pass", GOOD), "fail": ("✗ fail", f"bold {BAD}"), "undecided": ("undecided", FAIR)}
ARROWS = {1: "↑", -1: "↓", 0: " "}
LABELS = {
    "ndcg": "hits (nDCG)",
    "disliked_of_judged": "disliked of judged",
    "mae": "error (MAE)",
    "baseline_mae": "of averages",
    "precision": "precision",
    "anti_precision": "anti-precision",
    "gini": "unevenness (Gini)",
}
VIEWS = {
    "Overview": f"ndcg {EXPECTED} catalogue recall served mae disliked_of_judged judged unknown",
    "Reach and variety": "catalogue novelty gini served",
    "Liked and disliked items": "ndcg anti_ndcg judged map anti_map anti_relevant disliked_of_judged",
    "What the lists hold": "relevant borderline anti_relevant unknown",
    "Precision and recall": "precision anti_precision recall anti_recall judged",
    "First hits": "mrr anti_mrr success anti_success judged",
    "Balances of nDCG and anti-nDCG": "mean_ndcg harmonic_ndcg likelihood_ndcg",
    "Balances of MAP and anti-MAP": "mean_map harmonic_map likelihood_map",
    "Predicted ratings": "mae baseline_mae rmse coverage",
}
FIGURES = {key for keys in VIEWS.values() for key in keys.split()}
OF_DISLIKES = {key for key in FIGURES if key.startswith(("anti_", "mean_", "harmonic_", "likelihood_", "disliked_"))}
OF_RATINGS = {"mae", "baseline_mae", "rmse", "coverage", "judged", "relevant", "borderline", "unknown"}


def empty_for(ratings: Ratings) -> set[str]:
    """The figures that this kind of data cannot have."""
    if ratings.has_dislikes:
        return set()
    return {EXPECTED} | {"clicks": OF_DISLIKES | OF_RATINGS, "events": OF_DISLIKES}.get(ratings.feedback, set())


def short(name: str) -> str:
    return name.replace(":similarity=", ":")


def _marked(key: str, row: Row, width: int) -> Line:
    """★ is the best value; * differs from the yardstick by more than chance."""
    if key == EXPECTED and row.get("_is_unjudged"):
        return [("…  ", FAINT)]
    is_best, p_value = key in row.get("_best", ()), row.get(f"{key}_p", 1)
    marks = "★" * is_best + "*" * bool(p_value < SIGNIFICANT)
    flattered = "flattered " * (key == EXPECTED and row.get("_is_flattered", False))
    return [(f"{flattered}{described(key).show(row[key])}{marks:2}", f"bold {GOOD}" if is_best else "")]


def figure(key: str) -> Column:
    """Its arrow points the better way."""
    about = described(key)
    label = LABELS.get(key, about.label) + ARROWS[about.direction]
    better = {1: " Higher is better.", -1: " Lower is better.", 0: ""}[about.direction]
    return column(key, max(len(label), 8), label=label, help=about.meaning + better, draw=partial(_marked, key))


def _name(row: Row, width: int) -> Line:
    state = f"({row['_state']}) " if row["_state"] else ""
    return [
        (f"{row['_mark']} ", FAINT),
        (state, BAD if row["_state"] != "waiting" else FAINT),
        (short(row["recommender"]), ""),
    ]


def _decision(row: Row, width: int) -> Line:
    return [DECISIONS.get(row["verdict"], ("yardstick" * (row["recommender"] == row["against"]), FAINT))]


def _stack(row: Row, width: int) -> Line:
    """Any dislike gets a cell, however small its share."""
    shares = {part: 0 if is_missing(row[part]) else row[part] for part in PARTS}
    cells = {part: max(round(share * width), part == "anti_relevant" and share > 0) for part, share in shares.items()}
    cells[max(cells, key=lambda part: cells[part])] -= max(sum(cells.values()) - width, 0)
    return [(mark * cells[part], colour) for part, (mark, colour) in PARTS.items()]


NAME = Column("recommender", "recommender", 23, draw=_name, is_text=True)
DECISION = Column("verdict", "required", 9, help="whether it meets the requirements.", draw=_decision, is_text=True)
STACK = Column("unknown", "█ liked ▒ so-so x disliked", draw=_stack)


def fitted(columns: Iterable[Column]) -> Iterator[Column]:
    """Each column appears only if the table has room for all of it, and for those before it."""
    used = 0
    for number, each in enumerate(columns):
        used += (each.width or len(each.label)) + 1
        yield replace(each, room=used if number else 0)


def views(empty: Collection[str], has_requirements: bool) -> dict[str, list[Column]]:
    """By title, without the figures that are `empty`. A view that has none left is left out."""
    made: dict[str, list[Column]] = {}
    for title, keys in VIEWS.items():
        if figures := [STACK if key == "unknown" else figure(key) for key in keys.split() if key not in empty]:
            decision = [DECISION] * (has_requirements and not made)
            made[title.replace(" and disliked", "") if "anti_ndcg" in empty else title] = list(
                fitted([NAME, *decision, *figures])
            )
    return made
