"""What is asked of a comparison, as the command and as the report that give the same."""

from dataclasses import dataclass, replace
from typing import Self

lazy from pandas import DataFrame

from recsure.models import KnnSettings
from recsure_tui.screens.compare.line_up import as_option
from recsure_tui.session import as_options
lazy from recsure.evaluation import Standings, as_report, load_attributes

type Results = Standings  # a dataclass does not read an alias, so the engine stays unloaded


@dataclass(frozen=True)
class Request:
    """`required` are the requirements as they were typed."""

    standings: Results
    options: KnnSettings
    required: tuple[str, ...] = ()
    segment: str | None = None
    view: str = "summary"

    def with_attributes(self) -> Results:
        """For workers to call: it reads the files that describe users and items."""
        standings = self.standings
        return replace(standings, attributes=standings.attributes or load_attributes(standings.split.ratings))

    def of_scored(self) -> Self:
        """Without the rows that have no figures."""
        scored = [each for each in self.standings.results if each.folds]
        against = self.standings.against if self.standings.yardstick in scored else None
        return replace(self, standings=replace(self.standings, results=scored, against=against))

    def command(self) -> list[str]:
        standings = self.standings
        asked = [
            ("against", standings.against),
            ("segment", self.segment),
            *(("require", each) for each in self.required),
        ]
        return [
            "compare",
            *(word for each in standings.results for word in as_option(each.candidate)),
            *(f"--{name}={value}" for name, value in asked if value),
            *["--view=users"] * (self.view == "users"),
            *as_options(standings.split.protocol, self.options),
        ]

    def report(self, command_line: str) -> DataFrame:
        """Of the finished rows, at all of the protocol's cutoffs."""
        is_finished = all(each.folds or each.failure for each in self.standings.results)
        standings = (self if is_finished else self.of_scored()).with_attributes()
        standings = replace(standings, cutoffs=standings.split.protocol.at)
        options = self.options.changed(seed=None)  # the protocol has it
        table = as_report(standings.table(self.segment), standings, options, self.segment, self.view)
        table.attrs["provenance"] |= {"command": command_line}
        return table
