"""The groups of columns in Compare's table."""

from collections.abc import Sequence
from functools import partial

from recsure.reporting.text import formatted, is_missing
from recsure_tui.widgets.panel import BAD, FAINT, FAIR, GOOD, Line
from recsure_tui.widgets.sheet import Column, Row

SIGNIFICANT = 0.05
PARTS = {
    "relevant": ("█", GOOD),
    "borderline": ("▒", FAIR),
    "anti_relevant": ("x", f"bold {BAD}"),
    "unknown": ("·", FAINT),
}


def _marked(key: str, spec: str, row: Row, width: int) -> Line:
    """★ is the best value; * differs from the yardstick by more than chance."""
    is_best, p_value = key in row["_best"], row.get(f"{key}_p", 1)
    marks = "★" * is_best + "*" * bool(p_value < SIGNIFICANT)
    return [(f"{formatted(spec)(row[key])}{marks:2}", f"bold {GOOD}" if is_best else "")]


def _figure(key: str, label: str, help: str = "", spec: str = ".3f", room: int = 0) -> Column:
    return Column(
        key,
        label + " " * min(2, max(7 - len(label), 0)),
        max(len(label), 7),
        help=help,
        room=room,
        draw=partial(_marked, key, spec),
    )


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
METRICS = {
    "ndcg": ("nDCG", "liked items near the top, the best liked counting most"),
    "map": ("MAP", "the precision at each liked item, averaged"),
    "precision": ("prec.", "the share of the list that is liked"),
    "recall": ("recall", "the share of the liked items that is listed"),
    "mrr": ("MRR", "1 / the rank of the first liked item"),
    "success": ("success", "the share of users with a liked item in the list"),
}


def _pair(key: str, room: int = 0) -> list[Column]:
    label, help = METRICS[key]
    anti = f"1 − {label} with the disliked items as hits: 1 means no bad suggestion." if key == "ndcg" else ""
    return [_figure(key, label, f"{help}.", room=room), _figure(f"anti_{key}", f"anti-{label}"[:9], anti, room=room)]


def _share(key: str, label: str, help: str = "", room: int = 0) -> Column:
    return _figure(key, label, help, ".1%", room)


DISLIKED = _share("anti_relevant", "disliked", "the share of the list that the user gave an anti-relevant test rating.")
JUDGED = _share("judged", "judged", "the share of the list that has any test rating. The rest is unknown.")
OF_JUDGED = _share("disliked_of_judged", "of judged", "disliked ÷ judged: obscure lists cannot game this.")
STACK = Column("unknown", "█ liked ▒ so-so x disliked", draw=_stack)
MAE = _figure("mae", "MAE", "the mean error of the predicted ratings.")
VIEWS: dict[str, Sequence[Column]] = {
    "Overview": [
        NAME, *_pair("ndcg"), *_pair("map"), DISLIKED, JUDGED,
        _share("disliked_of_judged", "of judged", room=90), _figure("mae", "MAE", room=100),
        Column("unknown", STACK.label, draw=_stack, room=116),
    ],
    "What the lists hold": [NAME, _share("relevant", "liked"), DISLIKED, OF_JUDGED, STACK],
    "Precision and recall": [NAME, *_pair("precision"), *_pair("recall"), JUDGED],
    "First hits": [NAME, *_pair("mrr"), *_pair("success"), JUDGED],
    "Balances of nDCG, then of MAP": [
        NAME,
        *(
            _figure(f"{kind}_{metric}", label, help, spec)
            for metric in ("ndcg", "map")
            for kind, label, help, spec in (
                ("mean", "mean", "the mean of a metric and its anti-metric.", ".3f"),
                ("harmonic", "harmonic", "their harmonic mean.", ".3f"),
                ("likelihood", "ratio", "the likelihood ratio, metric ÷ (1 − anti-metric).", ".3g"),
            )
        ),
    ],
    "Predicted ratings": [
        NAME, MAE, _figure("baseline_mae", "baseline", "the MAE of user and item averages on the same ratings."),
        _figure("rmse", "RMSE"), _share("coverage", "coverage", "the share of the test ratings that it can predict."),
    ],
}  # fmt: skip
