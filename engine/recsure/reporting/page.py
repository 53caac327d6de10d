"""A result as one HTML page that stands alone: it has no script, and asks the network for nothing."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import jinja2
from markupsafe import Markup
from pandas import DataFrame

from recsure.reporting.charts import charts
from recsure.reporting.columns import Description, described
from recsure.reporting.document import COMPANIONS, Document
from recsure.reporting.text import clean, count, formatted, plain

TITLES = {
    "comparison": "Comparison of recommenders",
    "tuning": "Tuning",
    "study": "Study of reliability",
    "audit": "Audit of suggestions",
    "inspection": "Inspection of the data",
}
FIRST_ROWS = 100  # the others are folded away, which keeps a long page quick to open

type Records = Sequence[Mapping[str, Any]]


class Segment(NamedTuple):
    name: str
    users: str
    is_small: bool
    figures: dict[str, str]  # by recommender


class Breakdown(NamedTuple):
    """One metric, for each segment and recommender. The segments are grouped by what they were cut by."""

    about: Description
    recommenders: list[str]
    groups: dict[str, list[Segment]]


def html_lines(document: Document) -> Iterator[str]:
    attrs = document.attrs
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        finalize=lambda value: clean(value) if type(value) is str else value,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters["breakable"] = _breakable
    findings = document.distinct("finding") if attrs.get("kind") == "inspection" else []
    return templates.get_template("page.html").generate(
        title=TITLES.get(attrs.get("kind", ""), "Result"),
        kind=attrs.get("kind"),
        sentences=[*attrs.get("verdict", ()), *filter(None, [attrs.get("summary")]), *findings],
        document=document,
        first_rows=FIRST_ROWS,
        charts=list(charts(document)),
        breakdowns=list(_breakdowns(attrs.get("segments", ()))),
        worst=_worst(attrs.get("worst", ())),
        provenance=attrs.get("provenance", {}),
    )


def _breakable(spec: str) -> Markup:
    """A long SPEC may wrap between its parts."""
    return Markup("<wbr>").join(re.split("(?<=[:=,])", clean(spec)))


def _breakdowns(rows: Records) -> Iterator[Breakdown]:
    recommenders = list(dict.fromkeys(plain(row["recommender"]) for row in rows))
    figures = dict.fromkeys(name for row in rows for name, value in row.items() if isinstance(value, float))
    for metric in (name for name in figures if name != "users" and not name.endswith(COMPANIONS)):
        about, segments = described(metric), dict[tuple[str, str], Segment]()
        for row in rows:
            if figure := formatted(about.format or ".3f")(row.get(metric)):
                by, name = plain(row.get("by")), plain(row["segment"])
                segment = segments.setdefault(
                    (by, name), Segment(name, count(row.get("users")), bool(row.get("small")), {})
                )
                segment.figures.setdefault(plain(row["recommender"]), figure)
        groups: dict[str, list[Segment]] = {}
        for (by, _), segment in segments.items():
            groups.setdefault(by, []).append(segment)
        if groups:
            yield Breakdown(about, recommenders, groups)


def _worst(rows: Records) -> dict[str, Document]:
    """By recommender. An item without a title goes by its id."""
    found: dict[str, list[dict[str, Any]]] = {}
    for row in rows:
        counts = {name: row[name] for name in ("disliked", "liked", "suggested") if name in row}
        found.setdefault(plain(row.get("recommender")), []).append(
            {"item": row.get("title") or row.get("item"), **counts}
        )
    return {name: Document(DataFrame(items), list(items[0])) for name, items in found.items()}
