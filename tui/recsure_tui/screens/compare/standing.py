"""The results so far, as rows, charts and words."""

from collections.abc import Iterator, Sequence
from string import ascii_uppercase
from typing import Literal

lazy from pandas import DataFrame

from recsure.reporting.text import is_missing, percent, three
from recsure_tui.screens.compare.columns import EXPECTED, short
from recsure_tui.tasks import in_words
from recsure_tui.widgets.chart import Figure, Series, colour_of
from recsure_tui.widgets.panel import BAD, FAINT, FAIR
from recsure_tui.widgets.sheet import Row
lazy from recsure.data import NO_RATINGS
lazy from recsure.evaluation import Candidate, Result, Standings, decisions, winners

type Paragraph = tuple[str, str]

CURVE = (1, 2, 3, 5, 10, 15, 20)
AXES = {  # each figure's label, what it is multiplied by, and the words for its best
    "ndcg": ("hits (nDCG)", 1, "finds the most"),
    EXPECTED: ("% expected dislikes", 100, "annoys the least"),
    "anti_ndcg": ("anti-nDCG", 1, "lists the fewest rated dislikes"),
    "catalogue": ("% of the catalogue", 100, "lists the most items"),
    "at": ("list length", 1, ""),
}
FLATTERED = "Its expected dislikes are flattered: it chooses much as the judge does."
OBSCURE = "A higher anti-nDCG is better, but obscure lists win it: see judged."


def mark(number: int) -> str:
    return ascii_uppercase[number % len(ascii_uppercase)]


def _state(result: Result) -> str:
    if result.problem:
        return "failed" if result.failure else "unjudged"
    return "" if result.folds else "waiting"


def _about(candidate: Candidate) -> str:
    spec = candidate.spec
    if spec and spec.parameters.get("preset") == "paper":
        return "User kNN exactly as it was first published, to show what the default gains."
    words = spec.model.description if spec and spec.model else ""
    return words and f"{words[0].upper()}{words[1:]}."


def rows(standings: Standings, unjudged: Sequence[Result]) -> DataFrame:
    """The comparison at its cutoff. A result with neither figures nor a failure is still waiting."""
    results, table = standings.results, standings.table()
    best = winners(results, standings.cutoffs[0])
    if "verdict" in table:
        table["verdict"] = table.verdict.where([_state(each) != "waiting" for each in results])
    table.attrs = standings.for_report(table)
    return table.assign(
        _mark=[mark(number) for number in range(len(results))],
        _best=[{name for name, who in best.items() if number in who} for number in range(len(results))],
        _state=[_state(each) for each in results],
        _about=[_about(each.candidate) for each in results],
        _is_flattered=[each.is_flattered and each.has_expectations for each in results],
        _is_unjudged=[each in unjudged for each in results],
    )


def verdict(standings: Standings, is_final: bool) -> list[Paragraph]:
    """Until the dislikes are estimated, it says only who finds the most."""
    if not is_final:
        return [(standings.verdict()[0], "bold"), ("Estimating who annoys the least…", FAINT)]
    first, *others = standings.verdict()
    gate = decisions(standings.table()) if standings.required else ()
    remarks = [_why_no_dislikes(standings), standings.split.cold_start()]
    return [
        (first, "bold"),
        *((sentence, "") for sentence in (*others, *gate)),
        *((f"{remark}.", FAINT) for remark in remarks if remark),
    ]


def _why_no_dislikes(standings: Standings) -> str:
    ratings, scored = standings.split.ratings, [each for each in standings.results if each.folds]
    if ratings.has_dislikes:
        is_lacking = scored and not any(each.has_expectations for each in scored)
        return "There are too few ratings to estimate the expected dislikes" if is_lacking else ""
    return {
        "clicks": NO_RATINGS,
        "events": "No event is named as a dislike, so there are no figures on dislikes",
    }.get(ratings.feedback, "Few plays are no dislike, so there are no expected dislikes")


def figures(results: Sequence[Result], at: int) -> list[Figure]:
    """Only those whose figures some rival has."""
    rivals = {number: each for number, each in enumerate(results) if each.is_rival}
    stars = winners(results, at)  # short lists do not win on dislikes
    known = {key for key in AXES for each in rivals.values() if not is_missing(each.rows[at][key])}

    def best(key: str) -> str:
        rows = [each.rows[at] for each in rivals.values() if not is_missing(each.rows[at][key])]
        starred = [results[number].rows[at] for number in stars[key]] if key == EXPECTED else []
        row = (min if key == EXPECTED else max)(starred or rows, key=lambda row: row[key])
        return f"{short(row['recommender'])} {AXES[key][2]}"

    def series(kind: Literal["line", "points"], *keys: str) -> Iterator[Series]:
        for number, each in rivals.items():
            rows = [each.rows[n] for n in (sorted(each.cutoffs) if kind == "line" else [at])]
            x, y = ([AXES[key][1] * row[key] for row in rows] for key in keys)
            yield Series(kind, x, y, colour_of(number), mark(number), short(each.candidate.name))

    made = []
    for title, x, y, lead in (
        ("Hits against expected dislikes", "ndcg", EXPECTED, "Bottom right is best"),
        ("Hits against reach", "ndcg", "catalogue", "Top right is best"),
        ("Hits by list length", "at", "ndcg", f"Higher is better. In the top {at}"),
        ("Expected dislikes by list length", "at", EXPECTED, f"Lower is better. In the top {at}"),
        ("Hits against rated dislikes", "ndcg", "anti_ndcg", "Top right is best, but obscure lists rise too"),
    ):
        if {x, y} <= known:
            sentence = f"{lead}{',' if x == 'at' else ':'} {', and '.join(best(key) for key in (x, y) if key != 'at')}."
            made.append(
                Figure(title, sentence, AXES[x][0], AXES[y][0], [*series("line" if x == "at" else "points", x, y)])
            )
    return made or [Figure("Hits", "")]


def details(row: Row, shown: Sequence[str]) -> Iterator[Paragraph]:
    """The selected row in words. `shown` are the columns of the view."""
    if row["_state"] in ("failed", "unjudged"):
        yield in_words(row["note"]), BAD
    elif row.get("verdict") in ("fail", "undecided"):
        yield f"{row['verdict'].capitalize()}: {row['note'].rpartition('its expected_dislikes; ')[2]}.", FAIR
    if row["_is_flattered"]:
        yield FLATTERED, FAIR
    if "anti_ndcg" in shown:
        yield OBSCURE, ""
    if row["_about"]:
        yield row["_about"], ""
    if row["_state"] in ("waiting", "failed"):
        return
    intervals = [
        f"{label} {show(row[f'{key}_low'])}–{show(row[f'{key}_high'])}"
        for key, label, show in (
            ("ndcg", "hits", three),
            (EXPECTED, "expected dislikes", percent),
            ("anti_ndcg", "anti-nDCG", three),
        )
        if key in shown and not is_missing(row[f"{key}_low"])
    ]
    if intervals:
        yield f"95% sure: {', '.join(intervals)}.", ""
    disliking = f", anti-metrics {row['users_anti_relevant']:,}" if row["users_anti_relevant"] else ""
    yield f"Metrics cover {row['users_relevant']:,} users{disliking}; {row['protocol']}.", FAINT
