"""The command that opens the app."""

import os
import sys
from dataclasses import replace
from typing import Any
lazy import asyncio

import click

from recsure import ReadOptions
from recsure.evaluation import Protocol
from recsure.models import KnnSettings
from recsure_tui.cli.console import say
from recsure_tui.cli.data import inspect
from recsure_tui.cli.options import PATH, common_options, options_of, with_version
from recsure_tui.cli.process import end_with_the_terminal, exit_at_once
from recsure_tui.cli.request import Request
from recsure_tui.cli.users import PROFILE
from recsure_tui.session import Session
lazy from recsure_tui.app import RecsureApp


@with_version
@click.command(
    hidden=True,
    params=[
        click.Argument(["data"], type=PATH, required=False),
        PROFILE,
        click.Option(["--fresh"], is_flag=True, help="Neither use nor change what the app remembers."),
        click.Option(["--no-cache"], is_flag=True, help="Neither use nor keep medians and Compare's rows on disk."),
        *options_of(KnnSettings),
        *options_of(Protocol),
        *options_of(ReadOptions),
        *common_options(),
    ],
)
def app(**values: Any) -> None:
    """Open the terminal app. Without a terminal, or given --format, --show or -o, print what `inspect` prints."""
    offers_recent = values["data"] is None
    request = Request(values := values | {"data": Session.data if offers_recent else values["data"]})
    session = Session(
        data=request["data"],
        reading=ReadOptions(**request.given(ReadOptions)),
        knn=KnnSettings(**request.given(KnnSettings)),
        protocol=Protocol(**request.given(Protocol)),
        job=replace(request.job, keeps_medians=not request["no_cache"]),
        profile=request["profile"],
        use_cache=not request["no_cache"],
    )
    is_wanted = not (request["format"] or request.output or request.show)
    if not (is_wanted and sys.stdout.isatty() and sys.stderr.isatty() and _take_keyboard(session.data == "-")):
        assert inspect.callback
        inspect.callback(**values)
        return
    os.environ.setdefault("TEXTUAL_FPS", "240")  # only changes are sent, so an answer need not wait for a slow frame
    end_with_the_terminal()
    running = RecsureApp(session, remembers=not request["fresh"], offers_recent=offers_recent)
    if error := running.run(loop=asyncio.new_event_loop()):  # a loop of Textual's own would wait for the workers
        say(f"recsure: {error}")
    exit_at_once(running.return_code or 0)


def _take_keyboard(data_is_piped: bool) -> bool:
    """When the ratings come down a pipe, `sys.stdin` keeps the pipe, and the keys are read from the terminal."""
    if sys.stdin.isatty():
        if data_is_piped:
            raise click.UsageError("- reads the ratings from a pipe, as in: zcat ratings.csv.gz | recsure -")
        return True
    if data_is_piped:
        sys.stdin = os.fdopen(os.dup(0))
        os.dup2(os.open(os.ttyname(sys.stderr.fileno()), os.O_RDONLY), 0)
    return data_is_piped
