"""The commands about files."""

from typing import Any

import click
from click import Option
lazy from pandas import DataFrame

import recsure
from recsure.models import KnnSettings
from recsure_tui.cli.options import common_options, neighbour_options, with_version
from recsure_tui.cli.reports import inspection_report
from recsure_tui.cli.request import Request, command

VIEWS = ("facts", "histogram", "sizes", "tail", "activity", "users", "items")


@command(
    Option(["--view"], type=click.Choice(VIEWS), default="facts", help="[default: facts]"),
    *neighbour_options(),
)
def inspect(request: Request) -> None:
    """How a file was read, and what it holds."""
    knn, view = request.given(KnnSettings), request.values.get("view", "facts")
    ratings = request.load()
    table = recsure.inspect(ratings, view, **knn)
    request.write(table, inspection_report(ratings, table) if view == "facts" else None)


@with_version
@click.command(params=[click.Argument(["name"]), *common_options()])
def fetch(**values: Any) -> None:
    """Download a public data set, and print its folder.

    NAME is ml-100k, ml-1m, ml-10m, ml-25m, ml-32m, ml-latest-small or hetrec2011-lastfm-2k.
    """
    with (request := Request(values)).running():
        folder = str(recsure.fetch(request["name"]))
        request.write(DataFrame({"folder": [folder]}), [f"{folder}\n"])
