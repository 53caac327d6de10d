"""Results that are too wide or too varied for one table, laid out for reading."""

import textwrap
from collections.abc import Iterator

lazy from pandas import DataFrame

import recsure
from recsure.reporting import SIGNIFICANT, aligned
from recsure.reporting.text import bar, clean, fact_text, is_missing, plain, three

SECTIONS = {
    "Hits and bad suggestions (higher is better for both)": "ndcg anti_ndcg map anti_map precision anti_precision",
    "": "recall anti_recall mrr anti_mrr success anti_success",
    "What the lists hold": "relevant borderline anti_relevant unknown judged disliked_of_judged",
    "Balances": "mean_ndcg harmonic_ndcg likelihood_ndcg mean_map harmonic_map likelihood_map",
    "95% intervals (--format csv has them all)": "ndcg_low ndcg_high anti_ndcg_low anti_ndcg_high",
    "Predicted ratings": "mae baseline_mae rmse coverage",
}


def paragraph(text: str, indent: str = "") -> str:
    return textwrap.fill(clean(text), 100, initial_indent=indent, subsequent_indent=" " * len(indent)) + "\n"


def comparison_report(table: DataFrame) -> Iterator[str]:
    for heading, names in SECTIONS.items():
        rows = table.dropna(subset=names.split(), how="all")
        part = rows[["recommender", "at", *names.split()]]
        for name in names.split():
            if f"{name}_p" in table:
                marked = [
                    three(value) + "*" * (p < SIGNIFICANT)
                    for value, p in zip(rows[name], rows[f"{name}_p"], strict=True)
                ]
                part = part.assign(**{name: marked})
        if len(part):
            yield from [f"{heading}\n"] * bool(heading)
            yield from aligned([part])
            yield "\n"
    first = table.loc[table.users.idxmax()]
    yield paragraph(
        f"Protocol: {first.protocol}. Metrics average over {first.users_relevant:,} users, anti-metrics over "
        f"{first.users_anti_relevant:,} and shares over {first.users:,}."
    )
    if table.ndcg_p.notna().any():
        yield paragraph(f"* differs from {first.against} (paired t-test over users, Holm-corrected p < {SIGNIFICANT}).")
    yield paragraph("A list of unknown items makes no bad suggestion: read each anti-metric beside `judged`.")


def tuning_report(table: DataFrame, by: str) -> Iterator[str]:
    columns = list(dict.fromkeys(["recommender", "at", by, "ndcg", "anti_ndcg", "map", "anti_map", "judged"]))
    for stage, heading in (
        ("validation", "On ratings held out of training"),
        ("test", "The winner on the test ratings"),
    ):
        rows = table[table.stage == stage]
        yield paragraph(f"{heading}: {rows.protocol.iloc[0]}.")
        yield from aligned([rows[columns]])
        yield "\n"


def study_report(table: DataFrame) -> Iterator[str]:
    """A column per similarity and measure."""
    figures = table.drop(columns=["similarity", "measure"])
    turned = figures.T.set_axis([f"{number}" for number in range(len(table))], axis=1).map(three)
    turned.loc["measure"], turned.loc["similarity"] = table.measure.tolist(), table.similarity.tolist()
    yield from list(aligned([turned.loc[table.columns].reset_index()]))[1:]


def inspection_report(ratings: recsure.Ratings, facts: DataFrame) -> Iterator[str]:
    yield from aligned([facts[["fact"]].assign(value=facts.value.map(fact_text))])
    if not ratings.missing_reason():
        yield "\n"
        histogram = DataFrame(facts.attrs["charts"]["histogram"])
        yield from _with_bars(histogram.assign(rating=histogram.rating.map(plain)))
    if len(activity := DataFrame(facts.attrs["charts"]["activity"])):
        yield "\n"
        yield from _with_bars(activity)
    yield "\nFindings\n"
    findings = [finding for finding in facts.finding if not is_missing(finding)]
    yield from (paragraph(finding, "- ") for finding in findings or ["Nothing needs attention."])


def _with_bars(table: DataFrame) -> Iterator[str]:
    return aligned([table.assign(**{"": [bar(count / table.ratings.max(), 30) for count in table.ratings]})])
