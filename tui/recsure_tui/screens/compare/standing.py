"""The results so far, as rows, charts and words."""

from collections.abc import Sequence
from string import ascii_uppercase
from typing import Literal

lazy from pandas import DataFrame

from recsure.reporting.text import is_missing, three
from recsure_tui.screens.compare.columns import short
from recsure_tui.tasks import in_words
from recsure_tui.widgets.chart import COLOURS, Figure, Series
from recsure_tui.widgets.panel import BAD, FAINT
from recsure_tui.widgets.sheet import Row
lazy from recsure.evaluation import Result, Split, Standings, winners

CURVE = (1, 2, 3, 5, 10, 15, 20)


def mark(number: int) -> str:
    return ascii_uppercase[number % len(ascii_uppercase)]


def _state(result: Result) -> str:
    if result.problem:
        return "failed" if result.failure else "unjudged"
    return "" if result.folds else "waiting"


def rows(results: Sequence[Result], split: Split, against: str | None, at: int) -> DataFrame:
    """The comparison at one cutoff. A result with neither figures nor a failure is still waiting."""
    best = winners(results, at)
    return (
        Standings(results, split, [at], against)
        .table()
        .assign(
            _mark=[mark(number) for number in range(len(results))],
            _best=[{name for name, who in best.items() if number in who} for number in range(len(results))],
            _state=[_state(each) for each in results],
        )
    )


def figures(results: Sequence[Result], at: int) -> list[Figure]:
    scored = {
        n: each for n, each in enumerate(results) if each.folds and not each.candidate.is_skyline and not each.problem
    }
    rivals = [
        each.rows[at] for each in scored.values() if not is_missing(each.rows[at]["ndcg"] + each.rows[at]["anti_ndcg"])
    ]
    if not rivals:
        return [Figure("Hits against bad suggestions", "")]
    most, safest = (max(rivals, key=lambda row: row[key]) for key in ("ndcg", "anti_ndcg"))
    names = short(most["recommender"]), short(safest["recommender"])

    def series(kind: Literal["line", "points"], x: str, y: str) -> list[Series]:
        made = []
        for number, each in scored.items():
            rows = [each.rows[n] for n in (sorted(each.cutoffs) if kind == "line" else [at])]
            colour = COLOURS[number % len(COLOURS)]
            made.append(Series(kind, [row[x] for row in rows], [row[y] for row in rows], colour, mark(number)))
        return made

    both = series("points", "ndcg", "anti_ndcg")
    of_hits, of_safety = (series("line", "at", key) for key in ("ndcg", "anti_ndcg"))
    hits = f"{names[0]} has the best nDCG@{at}, {three(most['ndcg'])}"
    safety = f"{names[1]} has the best anti-nDCG, with {safest['judged']:.0%} of its list judged"
    return [
        Figure("Hits against bad suggestions", f"Top right is best: {hits}.", "nDCG", "anti-nDCG", both),
        Figure("Hits by list length", f"{hits}.", "list length", "nDCG", of_hits),
        Figure("Bad suggestions by list length", f"{safety}.", "list length", "anti-nDCG", of_safety),
    ]


def details(row: Row) -> list[str | tuple[str, str]]:
    """The selected row in words."""
    if row["_state"] in ("waiting", "failed"):
        return [(in_words(row["note"]), BAD)] if row["_state"] == "failed" else []
    lines: list[str | tuple[str, str]] = [(in_words(row["note"]), BAD)] if row["_state"] else []
    for key, label in (("ndcg", "nDCG"), ("anti_ndcg", "anti-nDCG")):
        interval = "" if is_missing(row[f"{key}_low"]) else f" ({three(row[f'{key}_low'])}–{three(row[f'{key}_high'])})"
        lines.append(f"{label} {three(row[key]) or 'none'}{interval}")
    lines.append("random wins the anti-metrics only by suggesting unknown items: read them beside judged.")
    lines.append((f"95% intervals. ★ best. * differs from {short(str(row['against']))} (paired, p < 0.05).", FAINT))
    users = f"Metrics cover {row['users_relevant']:,} users, anti-metrics {row['users_anti_relevant']:,}"
    return [*lines, (f"{users}; {row['protocol']}.", FAINT)]
