"""A comparison in a few plain sentences. Every claim of a difference rests on a paired test over users."""

from collections.abc import Iterator, Sequence

import numpy as np

from recsure.evaluation.gate import gain_over
from recsure.evaluation.results import Result, winners
from recsure.evaluation.segments import Segment
from recsure.evaluation.significance import holm
from recsure.reporting.columns import SIGNIFICANT
from recsure.reporting.text import in_a_row, losing_to_averages


def verdict(
    results: Sequence[Result], yardstick: Result | None, at: int, segments: Sequence[Segment] = ()
) -> list[str]:
    rivals = [each for each in results if each.is_rival]
    finders = [each for each in rivals if not np.isnan(each.rows[at]["ndcg"])]
    if not finders:
        return ["No verdict: no recommender's lists could be set against liked test items.", *_poor(rivals, at)]
    finder = max(finders, key=lambda each: each.rows[at]["ndcg"])
    return [
        _finds_most(finder, finders, at),
        *_worse_for(finder, finders, yardstick, at, segments),
        *_annoys_least(finder, rivals, at),
        *_poor(rivals, at),
    ]


def _names(results: Sequence[Result]) -> str:
    return in_a_row([each.candidate.name for each in results])


def _too_close(best: Result, rivals: Sequence[Result], metric: str, at: int) -> list[Result]:
    """The others whose difference from the best could be chance."""
    others = [each for each in rivals if each is not best]
    p_values = holm(np.array([gain_over(best, each, metric, at).p_value() for each in others]))
    return [each for each, p in zip(others, p_values, strict=True) if not p < SIGNIFICANT]


def _ending(close: Sequence[Result]) -> str:
    return f" The difference from {_names(close)} is too small to call." if close else ""


def _finds_most(finder: Result, rivals: Sequence[Result], at: int) -> str:
    name, row = finder.candidate.name, finder.rows[at]
    if not row["ndcg"]:
        return f"No top {at} held anything that its user went on to like."
    finding = f"{row['success']:.0%} of users get something they like in their top {at}"
    if len(rivals) == 1:
        return f"With {name}, {finding}."
    return f"{name} finds the most: {finding}.{_ending(_too_close(finder, rivals, 'ndcg', at))}"


def _annoys_least(finder: Result, rivals: Sequence[Result], at: int) -> Iterator[str]:
    """By `expected_dislikes`. With too little data for that, by the rated dislikes of lists that are not obscure."""
    metric, words = "expected_dislikes", "about {:.1%} of its suggestions would be disliked"
    if not finder.has_expectations:
        metric, words = "disliked_of_judged", "{:.1%} of its suggestions that people rated were disliked"
        fair = winners(rivals, at)[metric]
        if not (fair and finder.folds[0].truth.has_dislikes):
            return
        safest = rivals[fair[0]]
    else:
        safest = max(rivals, key=lambda each: gain_over(each, finder, metric, at).value)
    share = words.format(safest.rows[at][metric])
    if len(rivals) == 1:
        yield f"{share[0].upper()}{share[1:]}."
        return
    beside = "" if safest is finder else f", against {finder.rows[at][metric]:.1%} for {finder.candidate.name}"
    flattered = " The estimate flatters it." * (safest.is_flattered and finder.has_expectations)
    close = _ending(_too_close(safest, rivals, metric, at))
    yield f"{safest.candidate.name} annoys the least: {share}{beside}.{flattered}{close}"


def _poor(rivals: Sequence[Result], at: int) -> Iterator[str]:
    models = [each for each in rivals if not (each.candidate.spec and each.candidate.spec.name in ("pop", "random"))]
    if popular := next((each for each in rivals if str(each.candidate.spec) == "pop"), None):
        behind = [each for each in models if each.rows[at]["ndcg"] < popular.rows[at]["ndcg"]]
        close = _too_close(popular, behind, "ndcg", at)
        if losers := [each for each in behind if each not in close]:
            yield f"Worse than listing the most popular items (pop): {_names(losers)}."
    rows = [each.rows[at] for each in rivals]
    yield from losing_to_averages([(row["recommender"], row["mae"], row["baseline_mae"]) for row in rows])


def _worse_for(
    winner: Result, rivals: Sequence[Result], yardstick: Result | None, at: int, segments: Sequence[Segment]
) -> Iterator[str]:
    """The segments for which the winner does worse than the yardstick or, if it is the yardstick, the runner-up."""
    others = [each for each in rivals if each is not winner]
    if not (others and segments):
        return
    other = yardstick if yardstick in others else max(others, key=lambda each: each.rows[at]["ndcg"])
    gains = [
        gain_over(own, theirs, "ndcg", at) for own, theirs in (each.of_results([winner, other]) for each in segments)
    ]
    p_values = holm(np.array([gain.p_value() for gain in gains]))
    worse = [
        (gain.value, str(each))
        for each, gain, p in zip(segments, gains, p_values, strict=True)
        if p < SIGNIFICANT and gain.value < 0
    ]
    if worse:
        names = [name for _, name in sorted(worse)]
        listed = in_a_row([*names[:3], *[f"{len(names) - 3} more segments"] * (len(names) > 3)])
        yield f"But {winner.candidate.name} finds less than {other.candidate.name} for {listed}."
