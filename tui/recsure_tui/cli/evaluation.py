"""The commands that judge recommenders."""

from functools import partial
from pathlib import Path

import click
from click import Option
lazy from pandas import DataFrame

import recsure
from recsure.errors import InputError
from recsure.evaluation import Protocol, SplitSettings
from recsure.models import KnnSettings
from recsure.reporting import files, formats
from recsure_tui.cli.options import RecommenderOption, neighbour_options, options_of
from recsure_tui.cli.reports import comparison_report, study_report, tuning_report
from recsure_tui.cli.request import Request, command
lazy from recsure.evaluation import Comparison, Interrupted, Split


def named_runs(request: Request) -> dict[str, str]:
    runs = {name: file for name, _, file in (run.partition("=") for run in request["run"])}
    if len(runs) < len(request["run"]) or not all(runs) or not all(runs.values()):
        raise click.UsageError("write each run as --run NAME=FILE, with a name of its own")
    return runs


def write_comparison(request: Request, table: DataFrame) -> None:
    if len(table):
        if not request.is_laid_out:
            request.note(f"Protocol: {table.protocol.iloc[0]}")
        request.write(table, comparison_report(table))


@command(
    RecommenderOption("May be repeated.", multiple=True),
    Option(["--run"], multiple=True, metavar="NAME=FILE", help="Lists that were made elsewhere. Needs --test."),
    Option(["--against"], metavar="NAME", help="Test the differences from this one. [default: the first]"),
    *options_of(Protocol),
    *options_of(KnnSettings),
)
def compare(request: Request) -> None:
    """Metrics and anti-metrics of recommenders, on held-out ratings."""
    options, runs = request.given(Protocol) | request.given(KnnSettings), named_runs(request)
    comparison = Comparison(request["recommender"] or None, runs=runs, against=request["against"], **options)
    try:
        table = comparison.run(request.load())
    except Interrupted as interruption:
        write_comparison(request, interruption.rows)
        raise
    write_comparison(request, table)
    if comparison.has_failures:
        raise click.exceptions.Exit(1)


@command(
    RecommenderOption("Its parameters stay fixed. May be repeated.", required=True, multiple=True),
    Option(
        ["--grid"], multiple=True, metavar="NAME=A,B", help="Values to try, instead of the usual grid. May be repeated."
    ),
    Option(
        ["--by"],
        default="ndcg",
        metavar="METRIC",
        help="A column of compare, at the first cutoff. [default: ndcg, at 5]",
    ),
    *options_of(Protocol),
    *options_of(KnnSettings),
)
def tune(request: Request) -> None:
    """Search a grid on validation ratings, then score the winner on the test ratings."""
    grid = {name: values for name, _, values in (axis.partition("=") for axis in request["grid"])}
    if len(grid) < len(request["grid"]) or not all(grid.values()):
        raise click.UsageError("write each parameter once, as --grid k=10,20,50")
    options = request.given(Protocol) | request.given(KnnSettings)
    table = recsure.tune(request.load(), request["recommender"], grid, by=request["by"], **options)
    request.write(table, tuning_report(table, request["by"]))


@command(
    Option(
        ["--into"],
        required=True,
        type=click.Path(file_okay=False, path_type=Path),
        metavar="DIR",
        help="Where to write.",
    ),
    *options_of(SplitSettings, without=("test", "sample_users")),
)
def split(request: Request) -> None:
    """Write train.csv and test.csv, to train a model elsewhere.

    With --folds, each pair goes into a folder of its own. Existing files are never replaced.
    """
    cut = Split(request.load(), Protocol(**request.given(SplitSettings)))
    folders = [request["into"] / f"fold-{n + 1}" for n in range(cut.count)] if cut.count > 1 else [request["into"]]
    parts = {
        folder / name: cut.is_test(number) == is_test
        for number, folder in enumerate(folders)
        for name, is_test in (("train.csv", False), ("test.csv", True))
    }
    listing = DataFrame({"file": map(str, parts), "ratings": [keep.sum() for keep in parts.values()]})
    formats.columns_named(request.show, listing)  # a wrong name is refused before any file is written
    if request.output and request.output.resolve() in map(Path.resolve, parts):
        raise InputError(f"{request.output} is a part of the split. Choose another name for the list of files")

    def rows(path: Path) -> DataFrame:
        return cut.ratings.where(parts[path]).to_frame()

    files.report_all({path: partial(rows, path) for path in parts})
    request.note(f"Protocol: {cut.in_words}")
    request.write(listing)


@command(
    Option(["--similarity", "similarities"], metavar="A,B", help="One or more similarities. [default: pearson]"),
    Option(
        ["--measure"],
        default="paper,calibrated",
        metavar="A,B",
        help="paper, naive, calibrated or a dotted name. [default: paper,calibrated]",
    ),
    Option(
        ["--view"], type=click.Choice(["summary", "curve", "distribution", "factors", "calibration"]), default="summary"
    ),
    *neighbour_options("similarity"),
    *options_of(Protocol, without=("at",)),
)
def reliability(request: Request) -> None:
    """How well reliability orders held-out predictions by their error."""
    options = request.given(Protocol) | request.given(KnnSettings)
    table = recsure.study(
        request.load(), request["measure"], view=request["view"], similarity=request["similarities"], **options
    )
    request.note(f"Protocol: {table.attrs['protocol']}")
    request.write(table, study_report(table) if request["view"] == "summary" else None)


@command(
    Option(["--run"], required=True, multiple=True, metavar="NAME=FILE", help="The lists of a live model."),
    Option(["-n"], type=click.IntRange(1), metavar="N", help="Only each user's first N items."),
    *neighbour_options(),
)
def audit(request: Request) -> None:
    """Estimates for lists that have no test ratings, the likeliest dislikes first."""
    (name, file), *others = named_runs(request).items()
    if others:
        raise click.UsageError("audit takes one --run at a time")
    knn = request.given(KnnSettings)
    table = recsure.audit(request.load(), file, name=name, n=request["n"], **knn)
    request.write(table)
    request.note(table.attrs["summary"])
