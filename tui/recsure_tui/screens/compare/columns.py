"""The groups of columns in Compare's table."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from recsure.reporting import SIGNIFICANT, described
from recsure.reporting.text import is_missing
from recsure_tui.widgets.panel import BAD, FAINT, FAIR, GOOD, Line
from recsure_tui.widgets.sheet import Column, Row, column

PARTS = {
    "relevant": ("█", GOOD),
    "borderline": ("▒", FAIR),
    "anti_relevant": ("x", f"bold {BAD}"),
    "unknown": ("·", FAINT),
}


def _marked(key: str, row: Row, width: int) -> Line:
    """★ is the best value; * differs from the yardstick by more than chance."""
    is_best, p_value = key in row["_best"], row.get(f"{key}_p", 1)
    marks = "★" * is_best + "*" * bool(p_value < SIGNIFICANT)
    return [(f"{described(key).show(row[key])}{marks:2}", f"bold {GOOD}" if is_best else "")]


def _figures(keys: str, room: int = 0) -> Iterator[Column]:
    for key in keys.split():
        label = described(key).label[:9]
        over_digits = label + " " * min(2, max(7 - len(label), 0))
        yield column(key, max(len(label), 7), label=over_digits, room=room, draw=partial(_marked, key))


def _name(row: Row, width: int) -> Line:
    state = f"({row['_state']}) " if row["_state"] else ""
    return [
        (f"{row['_mark']} ", FAINT),
        (state, BAD if row["_state"] != "waiting" else FAINT),
        (short(row["recommender"]), ""),
    ]


def short(name: str) -> str:
    return name.replace(":similarity=", ":")


def _stack(row: Row, width: int) -> Line:
    """Any dislike gets a cell, however small its share."""
    shares = {part: 0 if is_missing(row[part]) else row[part] for part in PARTS}
    cells = {part: max(round(share * width), part == "anti_relevant" and share > 0) for part, share in shares.items()}
    cells[max(cells, key=lambda part: cells[part])] -= max(sum(cells.values()) - width, 0)
    return [(mark * cells[part], colour) for part, (mark, colour) in PARTS.items()]


NAME = Column("recommender", "recommender", 22, draw=_name, is_text=True)
STACK = Column("unknown", "█ liked ▒ so-so x disliked", draw=_stack)
VIEWS: dict[str, Sequence[Column]] = {
    "Overview": [
        NAME,
        *_figures("ndcg anti_ndcg map anti_map anti_relevant judged"),
        *_figures("disliked_of_judged", room=90),
        *_figures("mae", room=100),
        replace(STACK, room=116),
    ],
    "What the lists hold": [NAME, *_figures("relevant anti_relevant disliked_of_judged"), STACK],
    "Precision and recall": [NAME, *_figures("precision anti_precision recall anti_recall judged")],
    "First hits": [NAME, *_figures("mrr anti_mrr success anti_success judged")],
    "Balances of nDCG, then of MAP": [
        NAME,
        *_figures("mean_ndcg harmonic_ndcg likelihood_ndcg mean_map harmonic_map likelihood_map"),
    ],
    "Predicted ratings": [NAME, *_figures("mae baseline_mae rmse coverage")],
}
