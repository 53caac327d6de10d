"""The commands that judge recommenders."""

from typing import TYPE_CHECKING

import click
from click import Option

from recsure.evaluation.settings import TrialSettings
from recsure.neighbours.settings import KnnSettings
from recsure_tui.cli.reports import comparison_report
from recsure_tui.cli.request import Request, command, options_of

if TYPE_CHECKING:
    from pandas import DataFrame


def named_runs(request: Request) -> dict[str, str]:
    runs = {name: file for name, _, file in (run.partition("=") for run in request["run"])}
    if len(runs) < len(request["run"]) or not all(runs) or not all(runs.values()):
        raise click.UsageError("write each run as --run NAME=FILE, with a name of its own")
    return runs


def write_comparison(request: Request, table: "DataFrame") -> None:
    if len(table):
        if request.format != "table":
            request.note(f"Protocol: {table.protocol.iloc[0]}")
        request.write(table, comparison_report(table))


@command(
    Option(["-r", "--recommender"], multiple=True, metavar="SPEC", help="Such as pop or knn:k=50. May be repeated."),
    Option(["--run"], multiple=True, metavar="NAME=FILE", help="Lists that were made elsewhere. Needs --test."),
    Option(["--against"], metavar="NAME", help="Test the differences from this one. [default: the first]"),
    *options_of(TrialSettings),
    *options_of(KnnSettings),
)
def compare(request: Request) -> None:
    """Metrics and anti-metrics of recommenders, on held-out ratings."""
    options, runs = request.given(TrialSettings) | request.given(KnnSettings), named_runs(request)
    from recsure.evaluation.compare import Comparison, Interrupted

    comparison = Comparison(request["recommender"] or None, runs, request["against"], options)
    try:
        table = comparison.run(request.load())
    except Interrupted as interruption:
        write_comparison(request, interruption.rows)
        raise
    write_comparison(request, table)
    if any(outcome.failure for outcome in comparison.outcomes):
        raise click.exceptions.Exit(1)
