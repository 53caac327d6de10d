"""Why the selected item is suggested, and how far that can be trusted."""

import re
from collections.abc import Iterator, Sequence

from recsure.reporting import RANGE_LEVEL
from recsure.reporting.text import bar, chance, counted, in_a_row, is_missing, plain, spark, two
from recsure_tui.widgets.panel import BAD, FAINT, FAIR, GOOD, Line, wrapped
from recsure_tui.widgets.prose import Prose
from recsure_tui.widgets.sheet import Row
lazy from recsure import Pipeline, Profiles

NAMED = 3  # of the user's own items
TYPICAL = {"low": 3, "high": 5, "p_like": 0.9, "p_dislike": 0.05, "p_hit": 0.1}  # for the length of the sentence
COMING = "coming"  # in place of a style: the text's room is kept blank, so that nothing jumps when it arrives


def gauge(reliability: float, width: int) -> Line:
    """The number, and a bar in the room that is left."""
    colour = GOOD if reliability >= 0.5 else FAIR if reliability >= 0.25 else BAD
    return [(f"{two(reliability):4} ", ""), (bar(reliability, width - 5), colour)]


class Story:
    """What there is to tell about one user and item. It is gathered in a worker."""

    def __init__(
        self, pipeline: Pipeline, profile: Profiles, item: str, sources: list[tuple[str, float]] | None
    ) -> None:
        self.reasons, self._has_dislikes = pipeline.reasons(profile, item), bool(pipeline.ratings.has_dislikes)
        self._who, self._settings = "you" if profile.users[0] < 0 else "they", pipeline.settings
        self._is_of_clicks, self._knn_predicts = pipeline.is_of_clicks, pipeline.predictor is pipeline.knn
        self._is_likely = pipeline.ranker is pipeline.knn and pipeline.settings.sort == "likely"
        self.has_account = sources is not None
        if sources is None:
            self._because = f"{repr(pipeline).partition(':')[0]} gives no account of which items led here."
            return
        names: dict[str, list[str]] = {"liked": [], "chose": [], "rated": [], "disliked": []}
        for title, rating in sources:
            verb = "liked" if pipeline.thresholds.liked(rating) else "rated"
            verb = "disliked" if pipeline.thresholds.disliked(rating) else verb
            name = re.sub(r" \(\d{4}\)$", "", title)
            names[verb if self._has_dislikes else "chose"].append(re.sub(r"^(.*), (The|An?)$", r"\2 \1", name))
        parts = [f"{verb} {in_a_row(each)}" for verb, each in names.items() if each]
        joined = ", and ".join(parts) if len(parts) < 3 else in_a_row(parts)
        self._because = f"Because {self._who} {joined}." if parts else ""

    def paragraphs(self, row: Row) -> Iterator[tuple[str, str]]:
        if isinstance(note := row.get("note"), str):
            yield f"It is {note.replace('; little', '. There is little else')}.", ""
        else:
            yield self._because or f"Nothing that {self._who} {self._verb} leads to it.", ""
        if chances := self._chances(row):
            yield chances, "bold"
        elif "p_hit" in row or not is_missing(row.get("prediction")):
            yield self._chances({name: TYPICAL[name] for name in TYPICAL.keys() & row}), COMING
        yield self._sum(), ""
        yield self._raters(), ""
        if self._is_likely and not is_missing(row["rank"]):
            liking = ", and then to like it" * self._has_dislikes
            yield f"The order is by how likely {self._who} are to pick an item up{liking}.", FAINT
        if self._is_of_clicks:
            yield "Clicks have no ratings, so there is no prediction and no chance of a dislike.", FAINT
        support, agreement = (self.reasons.partials.get(name) for name in ("support", "variance"))
        parts = f"support {support:.2f}" + ("" if agreement is None else f" and agreement {agreement:.2f}")
        yield (
            f"Reliability {self.reasons.reliability:.2f} is from the neighbours' {parts}. It is no probability: 0.5 is "
            "typical of this data.",
            FAINT,
        )

    @property
    def _verb(self) -> str:
        return "rated" if self._has_dislikes else "chose"

    def _chances(self, row: Row) -> str:
        if not is_missing(row.get("p_hit")):
            return f"{chance(row['p_hit'], 1)} chance that {self._who} pick it."
        if is_missing(row.get("p_like")):
            return ""
        chances = f"like {chance(row['p_like'])}" + f", dislike {chance(row['p_dislike'])}" * self._has_dislikes
        return f"{RANGE_LEVEL:.0%} sure of {row['low']:.1f}–{row['high']:.1f}; {chances}."

    def _sum(self) -> str:
        reasons = self.reasons
        if is_missing(reasons.prediction) or not self._knn_predicts:
            return ""
        total = reasons.centre + reasons.shift
        capped = f" → {plain(reasons.prediction)}" if abs(total - reasons.prediction) > 1e-9 else ""
        centre = "Own mean" if self._settings.centre == "mean" else "Averages say"
        return f"{centre} {reasons.centre:.2f}, neighbours {reasons.shift:+.2f}: {total:.2f}{capped}"

    def _raters(self) -> str:
        votes = self.reasons.votes
        if not (raters := sum(votes.values())):
            return f"No neighbour {self._verb} it ({counted(self.reasons.everyone, 'user')} did)."
        if self._is_of_clicks:
            return f"{counted(raters, 'neighbour')} chose it."
        sparks, levels = [spark(count / max(votes.values())) for count in votes.values()], list(votes)
        shown = " ".join(f"{level:g}{mark}" for level, mark in zip(levels, sparks, strict=True))
        shown = shown if len(shown) < 20 else f"{levels[0]:g} {''.join(sparks)} {levels[-1]:g}"
        return f"{counted(raters, 'neighbour')} rated it: {shown}"


class Why(Prose):
    _story: Story | None = None
    _row: Row = {}

    def explain(self, title: str, story: Story | None = None, row: Row | None = None) -> None:
        self.title, self._story, self._row = title, story, row or {}
        self.show()

    def content(self, width: int) -> Sequence[Line]:
        paragraphs = self._story.paragraphs(self._row) if self._story else ()
        return [() if style == COMING else line for text, style in paragraphs for line in wrapped(text, width, style)]
