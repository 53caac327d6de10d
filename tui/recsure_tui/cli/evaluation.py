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
lazy from recsure.evaluation import Comparison, Interrupted, Rehearsal, Split


def named_runs(request: Request) -> dict[str, str]:
    runs = {name: file for name, _, file in (run.partition("=") for run in request["run"])}
    if len(runs) < len(request["run"]) or not all(runs) or not all(runs.values()):
        raise click.UsageError("write each run as --run NAME=FILE, with a name of its own")
    return runs


NO_CACHE = Option(["--no-cache"], is_flag=True, help="Neither use nor keep finished rows on disk.")
GATE_NOT_PASSED = 3


def write_comparison(request: Request, table: DataFrame) -> None:
    """The verdict ends the text that people read. Beside any other output, it is a note."""
    if len(table):
        is_laid_out = request.is_laid_out and "user" not in table
        request.write(table, comparison_report(table) if is_laid_out else None)
        if not is_laid_out or request.output:
            for sentence in (f"Protocol: {table.attrs['provenance']['protocol']}", *table.attrs["verdict"]):
                request.note(sentence)


@command(
    RecommenderOption("May be repeated.", multiple=True),
    Option(["--run"], multiple=True, metavar="NAME=FILE", help="Lists that were made elsewhere. Needs --test."),
    Option(["--against"], metavar="NAME", help="Test the differences from this one. [default: the first]"),
    Option(["--segment"], metavar="NAME", help="A row per segment too: activity, popularity or an attribute."),
    Option(["--view"], type=click.Choice(["summary", "users"]), default="summary", help="users: a row per user too."),
    Option(
        ["--require"],
        multiple=True,
        metavar="METRIC[:MARGIN]",
        help="Exit with 3 unless all are surely within this of the yardstick, as in ndcg:2%. May be repeated.",
    ),
    NO_CACHE,
    *options_of(Protocol),
    *options_of(KnnSettings),
)
def compare(request: Request) -> None:
    """Which recommender finds the most and annoys the least, on held-out ratings."""
    options, runs = request.given(Protocol) | request.given(KnnSettings), named_runs(request)
    asked = {name: request[name] for name in ("against", "segment", "view", "require")}
    rehearsal = None if request["recommender"] or runs else Rehearsal()
    comparison = Comparison(
        request["recommender"] or None, runs=runs, cache=not request["no_cache"], **asked, **options
    )
    ratings = request.load()
    if rehearsal:
        rehearsal.begin(ratings, KnnSettings(**request.given(KnnSettings)))
    try:
        table = comparison.run(ratings)
    except Interrupted as interruption:
        write_comparison(request, interruption.rows)
        raise
    write_comparison(request, table)
    if not comparison.passes:
        raise click.exceptions.Exit(GATE_NOT_PASSED)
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
    NO_CACHE,
    *options_of(Protocol),
    *options_of(KnnSettings),
)
def tune(request: Request) -> None:
    """Search a grid on validation ratings, then score the winner on the test ratings."""
    grid = {name: values for name, _, values in (axis.partition("=") for axis in request["grid"])}
    if len(grid) < len(request["grid"]) or not all(grid.values()):
        raise click.UsageError("write each parameter once, as --grid k=10,20,50")
    options = request.given(Protocol) | request.given(KnnSettings)
    table = recsure.tune(
        request.load(), request["recommender"], grid, by=request["by"], cache=not request["no_cache"], **options
    )
    request.write(table, tuning_report(table))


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
        return cut.part_to_write(parts[path])

    files.report_all({path: partial(rows, path) for path in parts})
    request.note(f"Protocol: {cut.in_words}")
    request.write(listing)


@command(
    RecommenderOption("Study this one.", default="knn"),
    Option(["--similarity", "similarities"], metavar="A,B", help="One or more similarities. [default: blend]"),
    Option(["--measure"], metavar="A,B", help="paper, naive, calibrated or a dotted name. [default: paper,calibrated]"),
    Option(["--calibrated"], is_flag=True, help="Only the calibrated measure."),
    Option(
        ["--view"],
        type=click.Choice(["summary", "curve", "distribution", "factors", "calibration", "listed", "risk"]),
        default="summary",
        help="listed checks the chances on the top n, and risk shows what each --max-dislike buys.",
    ),
    *options_of(KnnSettings, without=("similarity", "max_dislike")),
    *options_of(Protocol),
)
def reliability(request: Request) -> None:
    """How far a recommender's reliability and chances hold on held-out ratings."""
    options = request.given(Protocol) | request.given(KnnSettings) | {"similarity": request["similarities"]}
    measures = request["measure"] or ("calibrated" if request["calibrated"] else None)
    table = recsure.study(request.load(), measures, recommender=request["recommender"], view=request["view"], **options)
    request.note(f"Protocol: {table.attrs['protocol']}")
    request.write(table, study_report(table) if "spearman" in table and "factor" not in table else None)


@command(
    Option(["--run"], required=True, multiple=True, metavar="NAME=FILE", help="The lists of a live model."),
    Option(["-n"], type=click.IntRange(1), metavar="N", help="Only each user's first N items."),
    RecommenderOption("Estimate with this one.", default="knn"),
    *neighbour_options(),
)
def audit(request: Request) -> None:
    """Estimates for lists that have no test ratings, the likeliest dislikes first."""
    (name, file), *others = named_runs(request).items()
    if others:
        raise click.UsageError("audit takes one --run at a time")
    knn = request.given(KnnSettings)
    table = recsure.audit(request.load(), file, name=name, n=request["n"], recommender=request["recommender"], **knn)
    request.write(table)
    request.note(table.attrs["summary"])
