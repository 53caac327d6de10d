"""Options, made from the engine's settings."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

import click

import recsure
from recsure import models
from recsure.models import KnnSettings
from recsure.reporting import FORMATS
from recsure.settings import Setting, Settings, shown, spelled

MOST_THREADS = 256
PATH = click.Path(readable=False)  # for shell completion only: reading has its own messages

with_version = click.version_option(recsure.__version__, message="recsure %(version)s")


class RecommenderOption(click.Option):
    """`-r`. Its help lists the models, which are imported only when that is shown."""

    def __init__(self, help: str, **details: Any) -> None:
        super().__init__(["-r", "--recommender"], metavar="SPEC", help=help, **details)

    def get_help_record(self, ctx: click.Context) -> tuple[str, str]:
        flags, help = super().get_help_record(ctx) or ("", "")
        listed = ", ".join(f"{name} ({model.description})" for name, model in models.registered().items())
        return flags, f"{help} A SPEC is a name and any parameters, as in knn:k=50. The names: {listed}."


def options_of(group: type[Settings], without: Collection[str] = ()) -> list[click.Parameter]:
    """Values stay text here; the settings parse and check them, as they do for forms and SPECs."""
    return [_option(name, setting) for name, setting in group.declared.items() if name not in (*without, "seed")]


def neighbour_options(*without: str) -> list[click.Parameter]:
    """kNN's, for a command that recommends nothing."""
    return options_of(KnnSettings, without=("sort", "min_reliability", "max_dislike", *without))


def _option(name: str, setting: Setting) -> click.Option:
    names = [f"--{spelled(name)}", *(["-k"] if name == "k" else [])]
    if setting.default is False:
        return click.Option(names, is_flag=True, default=None, help=setting.help)
    help = setting.help + (f" [default: {shown(setting.default)}]" if setting.default else "")
    if setting.choices:
        return click.Option(names, type=click.Choice(setting.choices, case_sensitive=False), help=help)
    return click.Option(names, type=PATH if setting.metavar == "FILE" else None, metavar=setting.metavar, help=help)


def common_options() -> list[click.Parameter]:
    return [
        click.Option(
            ["--seed"], type=click.IntRange(0, 2**53), metavar="N", help="Seed of everything random. [default: 0]"
        ),
        click.Option(["--threads"], type=click.IntRange(1, MOST_THREADS), metavar="N", help="[default: every core]"),
        click.Option(["--scheduler"], metavar="ADDRESS", help="Run on the Dask cluster at this address."),
        click.Option(
            ["--format"],
            type=click.Choice(FORMATS, case_sensitive=False),
            help="[default: table, or what the -o file's name ends in]",
        ),
        click.Option(["--show"], metavar="A,B", help="The columns to write, in this order."),
        click.Option(["-o", "--output"], type=click.Path(path_type=Path), metavar="FILE", help="Write to a file."),
    ]
