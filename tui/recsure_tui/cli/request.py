"""A command's request: its arguments, the job that does the work, and where the result goes."""

import logging
import shlex
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, TextIO

import click
lazy from pandas import DataFrame

import recsure
from recsure import Job, ReadOptions
from recsure.reporting import files, formats
from recsure.settings import Settings
from recsure_tui.cli.console import Console, wipe_progress
from recsure_tui.cli.options import PATH, common_options, options_of, with_version
from recsure_tui.startup import put_off_unused_imports


class Request:
    """One command's arguments."""

    def __init__(self, values: dict[str, Any]) -> None:
        self.values = values
        self.output: Path | None = values.get("output")
        self.format, self.show = formats.choose(self.output, values.get("format")), values.get("show")
        self._inputs: list[str | Path] = [
            values[name] for name in ("items", "users", "pairs", "test", "profile") if values.get(name)
        ]
        self._inputs += [run.partition("=")[2] for run in values.get("run", ())]
        self._console = Console()
        self.note = self._console.note
        if self.output:
            files.check_target(self.output, self._inputs)
        else:
            formats.check_stream(self.format, sys.stdout)

    def __getitem__(self, name: str) -> Any:
        return self.values[name]

    @property
    def is_laid_out(self) -> bool:
        """Whether a command may lay its result out in its own way."""
        return self.format == "table" and self.show is None

    def given(self, group: type[Settings]) -> dict[str, Any]:
        """The values that were given for a group of settings, after checking them."""
        given = {name: value for name in group.declared if (value := self.values.get(name)) is not None}
        group(**given)
        return given

    def load(self) -> recsure.Ratings:
        put_off_unused_imports()
        ratings = recsure.load(self["data"], **self.given(ReadOptions))
        self._inputs += ratings.origin.files or [self["data"]]
        if self.output:
            files.check_target(self.output, self._inputs)
        return ratings

    @cached_property
    def job(self) -> Job:
        cluster = recsure.Cluster(self["scheduler"]) if self.values.get("scheduler") else None
        for name in ("distributed", "distributed.client"):  # a lost scheduler gets our message, not Dask's tracebacks
            logging.getLogger(name).setLevel(logging.CRITICAL)
        return Job(self.values.get("threads") or Job.threads, self._console.progress, self.note, cluster)

    @contextmanager
    def running(self) -> Iterator[None]:
        with self.job.running():
            try:
                yield
            finally:
                wipe_progress()
                if self.job.cluster:
                    self.job.cluster.close()

    @contextmanager
    def _out(self) -> Iterator[TextIO]:
        if self.output:
            with files.replacing(self.output) as out:
                yield out
        else:
            with files.naming_faults("the standard output"):
                yield sys.stdout
                sys.stdout.flush()

    def stream(self, frames: Iterable[DataFrame]) -> None:
        typed = shlex.join(["recsure", *click.get_current_context().obj])

        def on_a_clear_line() -> Iterator[DataFrame]:
            for frame in frames:
                frame.attrs["provenance"] = frame.attrs.get("provenance", {}) | {"command": typed}
                wipe_progress()
                yield frame

        with self._out() as out:
            formats.write(on_a_clear_line(), self.format, out, self.show)

    def write(self, frame: DataFrame, report: Iterable[str] | None = None) -> None:
        """A `report` takes the place of the plain table, where that would be too wide to read."""
        if report is None or not self.is_laid_out:
            self.stream([frame])
            return
        lines = list(report)
        wipe_progress()
        with self._out() as out:
            out.writelines(lines)


def command(*parameters: click.Parameter) -> Callable[[Callable[[Request], None]], click.Command]:
    """A command on DATA, with the options that all of them have."""

    def make(function: Callable[[Request], None]) -> click.Command:
        def run(**values: Any) -> None:
            request = Request(values)
            with request.running():
                function(request)

        every = [click.Argument(["data"], type=PATH), *parameters, *options_of(ReadOptions), *common_options()]
        help = function.__doc__ or ""
        return with_version(
            click.Command(function.__name__, callback=run, params=every, help=help, short_help=help.split("\n")[0])
        )

    return make
