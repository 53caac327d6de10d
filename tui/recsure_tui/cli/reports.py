"""Results that are too wide or too varied for one table, laid out for reading."""

import textwrap
from collections.abc import Iterable, Iterator

lazy from pandas import DataFrame

import recsure
from recsure.errors import respelled
from recsure.reporting import SIGNIFICANT, aligned, described
from recsure.reporting.text import bar, clean, fact_text, fit, in_a_row, is_missing, losing_to_averages, plain, three
from recsure_tui.cli.console import as_option

WIDTH = 80
LONGEST_NAME = 28


def paragraph(text: str, indent: str = "") -> str:
    words = clean(respelled(text, as_option))
    return (
        textwrap.fill(words, WIDTH, initial_indent=indent, subsequent_indent=" " * len(indent), break_on_hyphens=False)
        + "\n"
    )


def comparison_report(table: DataFrame) -> Iterator[str]:
    """The columns that matter most, what they mean, and the verdict."""
    part = table[table.attrs["narrow"]].copy()
    part.attrs, figures = {}, [name for name in part if described(name).direction]
    for name in figures:
        differs = table.get(f"{name}_p", table.users * 0 + 1) < SIGNIFICANT
        cells = [
            described(name).show(value) + " *"[bool(mark)] for value, mark in zip(part[name], differs, strict=True)
        ]
        part[name] = [cell.rjust(max(len(name), *map(len, cells))) for cell in cells]
    if "segment" in part:
        part["segment"] = [
            fit(clean(name), 20).rstrip() + " (small)" * small
            for name, small in zip(table.segment, table.small, strict=True)
        ]
    names, legend = _short_names(table.recommender)
    yield from aligned([part.assign(recommender=names)])
    yield "\n"
    remarks = [*legend, *(f"{name}: {described(name).meaning}" for name in figures)]
    if table.ndcg_p.notna().any():
        remarks.append(f"* differs from {table.against.iloc[0]} by more than chance. --show picks other columns.")
    if flattered := table.recommender[table.note.fillna("").str.contains("flatters")].unique().tolist():
        remarks.append(f"expected_dislikes flatters {in_a_row(flattered)}, for choosing by estimates like the judge's.")
    yield from (paragraph(remark, "- ") for remark in [*remarks, f"Protocol: {table.protocol.iloc[0]}."])
    yield "\n"
    yield from map(paragraph, table.attrs["verdict"])


def _short_names(names: Iterable[str]) -> tuple[list[str], list[str]]:
    """Names that fit their column, and a line for each that had to be cut."""
    cut = [name for name in dict.fromkeys(names) if len(name) > LONGEST_NAME]
    short = {name: f"{name[: LONGEST_NAME - 6]}… [{number}]" for number, name in enumerate(cut, 1)}
    return [short.get(name, name) for name in names], [f"[{number}] {name}" for number, name in enumerate(cut, 1)]


def tuning_report(table: DataFrame) -> Iterator[str]:
    for stage, heading in (
        ("validation", "On ratings held out of training"),
        ("test", "The winner on the test ratings"),
    ):
        rows = table[table.stage == stage]
        yield paragraph(f"{heading}: {rows.protocol.iloc[0]}.")
        yield from aligned([rows[table.attrs["show"]].drop(columns="stage")])
        yield "\n"
    rows = table[table.stage == "test"].drop_duplicates("recommender")
    yield from map(paragraph, losing_to_averages(zip(rows.recommender, rows.mae, rows.baseline_mae, strict=True)))


def study_report(table: DataFrame) -> Iterator[str]:
    """A column for each row of the summary."""
    turned = table.map(lambda value: value if isinstance(value, str) else three(value)).T.reset_index()
    yield from list(aligned([turned.rename(columns=str)]))[1:]


def inspection_report(ratings: recsure.Ratings, facts: DataFrame) -> Iterator[str]:
    yield from aligned([facts[["fact"]].assign(value=facts.value.map(fact_text))])
    if ratings.feedback != "clicks":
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
