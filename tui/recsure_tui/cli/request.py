"""What every command shares: options made from the engine's settings, a job that talks on standard error, output."""

import sys
import time
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

import click

import recsure
from recsure.data.options import ReadOptions
from recsure.settings import Settings, shown, spelled
from recsure.work import CORES, Job
from recsure_tui import export
from recsure_tui.text import clean

if TYPE_CHECKING:
    from pandas import DataFrame

Command = Callable[..., Any]

MOST_THREADS = 256
PATH = click.Path(readable=False)  # for shell completion only: reading has its own messages

with_version = click.version_option(recsure.__version__, message="recsure %(version)s")


def options_of(group: type[Settings], without: Collection[str] = ()) -> list[click.Parameter]:
    """Values stay text here; the settings parse and check them, as they do for forms and SPECs."""
    options: list[click.Parameter] = []
    for name, setting in group.declared().items():
        names = [f"--{spelled(name)}", *(["-k"] if name == "k" else [])]
        default = f" [default: {shown(setting.default)}]" if setting.default not in (None, False) else ""
        if setting.default is False:
            options.append(click.Option(names, is_flag=True, default=None, help=setting.help))
        else:
            kind = click.Choice(setting.choices, case_sensitive=False) if setting.choices else None
            options.append(
                click.Option(
                    names,
                    type=PATH if setting.metavar == "FILE" else kind,
                    metavar=None if kind else setting.metavar,
                    help=setting.help + default,
                )
            )
    return [option for option in options if option.name not in (*without, "seed")]


def common_options() -> list[click.Parameter]:
    return [
        click.Option(
            ["--seed"], type=click.IntRange(0, 2**53), metavar="N", help="Seed of everything random. [default: 0]"
        ),
        click.Option(["--threads"], type=click.IntRange(1, MOST_THREADS), metavar="N", help="[default: every core]"),
        click.Option(["--scheduler"], metavar="ADDRESS", help="Run on the Dask cluster at this address."),
        click.Option(
            ["--format"],
            type=click.Choice(export.FORMATS, case_sensitive=False),
            help="[default: table, or what the -o file's name ends in]",
        ),
        click.Option(["-o", "--output"], type=click.Path(path_type=Path), metavar="FILE", help="Write to a file."),
    ]


def say(message: str) -> None:
    click.echo("\r\x1b[K" * sys.stderr.isatty() + clean(message), err=True)


class Request:
    """One command's arguments."""

    def __init__(self, values: dict[str, Any]) -> None:
        self.values = values
        output: Path | None = values.get("output")
        ending = output.suffix.lower() if output else ""
        self.output, self.format = output, values.get("format") or export.ENDINGS.get(ending, "table")
        self._inputs: list[str | Path] = [
            values[name] for name in ("items", "pairs", "test", "profile") if values.get(name)
        ]
        self._inputs += [run.partition("=")[2] for run in values.get("run", ())]
        self._shown_at, self._said = time.monotonic() + 0.3, set[str]()

    def __getitem__(self, name: str) -> Any:
        return self.values[name]

    def given(self, group: type[Settings], without: Collection[str] = ()) -> dict[str, Any]:
        """The values that were given for a group of settings, after checking them."""
        names = group.declared().keys() - set(without)
        given = {name: value for name in names if (value := self.values.get(name)) is not None}
        group.of(**given)
        return given

    def load(self) -> "recsure.Ratings":
        options = self.given(ReadOptions)
        ratings = recsure.load(self["data"], **options)
        self._inputs += ratings.origin.files or [self["data"]]
        if self.output:
            self.check_target(self.output)
        return ratings

    def check_target(self, path: Path) -> None:
        export.check_target(path, self._inputs)

    @cached_property
    def job(self) -> Job:
        cluster = recsure.Cluster(self["scheduler"]) if self.values.get("scheduler") else None
        return Job(self.values.get("threads") or CORES, self._progress, self.note, cluster)

    @contextmanager
    def running(self) -> Iterator[None]:
        with self.job.running():
            try:
                yield
            finally:
                self._clear_progress()
                if self.job.cluster:
                    self.job.cluster.close()

    def note(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            say(message)

    def _progress(self, doing: str, share: float | None) -> None:
        if sys.stderr.isatty() and (share is None or time.monotonic() > self._shown_at):
            self._shown_at = max(self._shown_at, time.monotonic() + 0.1)
            click.echo(f"\r\x1b[K{clean(doing)[:70]}{'…' if share is None else f': {share:.0%}'}", nl=False, err=True)

    def _clear_progress(self) -> None:
        click.echo("\r\x1b[K" * sys.stderr.isatty(), nl=False, err=True)

    @contextmanager
    def _out(self) -> Iterator[TextIO]:
        if self.output:
            with export.replacing(self.output) as out:
                yield out
        else:
            yield sys.stdout
            sys.stdout.flush()

    def stream(self, frames: Iterable["DataFrame"]) -> None:
        with self._out() as out:
            export.write((self._clear_progress() or frame for frame in frames), self.format, out)  # type: ignore[func-returns-value]

    def write(self, frame: "DataFrame", report: Iterable[str] | None = None) -> None:
        """A `report` takes the place of the plain table, where that would be too wide to read."""
        if report is None or self.format != "table":
            self.stream([frame])
            return
        lines = list(report)
        self._clear_progress()
        with self._out() as out:
            out.writelines(lines)


def command(*parameters: click.Parameter) -> Callable[[Callable[[Request], None]], click.Command]:
    """A command on DATA, with the options that all of them have."""

    def make(function: Callable[[Request], None]) -> click.Command:
        def run(**values: Any) -> None:
            request = Request(values)
            with request.running():
                function(request)

        every = [
            click.Argument(["data"], type=PATH),
            *parameters,
            *options_of(ReadOptions),
            *common_options(),
        ]
        help = function.__doc__ or ""
        return with_version(
            click.Command(function.__name__, callback=run, params=every, help=help, short_help=help.split("\n")[0])
        )

    return make
