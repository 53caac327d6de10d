"""The commands about files."""

import click
from click import Option

import recsure
from recsure.neighbours.settings import KnnSettings
from recsure_tui.cli.reports import inspection_report
from recsure_tui.cli.request import Request, command, options_of

VIEWS = ("facts", "histogram", "sizes", "tail", "activity", "users", "items")


@command(
    Option(["--view"], type=click.Choice(VIEWS), default="facts", help="[default: facts]"),
    *options_of(KnnSettings, without=("k", "s_median", "v_median", "sort", "min_reliability")),
)
def inspect(request: Request) -> None:
    """How a file was read, and what it holds."""
    knn, view = request.given(KnnSettings), request.values.get("view", "facts")
    ratings = request.load()
    table = recsure.inspect(ratings, view, **knn)
    request.write(table, inspection_report(ratings, table) if view == "facts" else None)


@click.command(params=[click.Argument(["name"])])
def fetch(name: str) -> None:
    """Download a public data set, and print its folder.

    NAME is ml-100k, ml-1m, ml-10m, ml-25m, ml-32m, ml-latest-small or hetrec2011-lastfm-2k.
    """
    from recsure.data.fetch import fetch

    with Request({}).running():
        folder = fetch(name)
    click.echo(folder)
