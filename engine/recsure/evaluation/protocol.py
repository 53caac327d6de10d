"""The protocol of an evaluation: which ratings are held out, and how lists are scored."""

import os
from collections.abc import Mapping
from typing import Any

from recsure.errors import InputError
from recsure.models.knn.settings import KnnSettings
from recsure.settings import Settings, choice, listed, number, random_seed, setting, text, whole

LONGEST_LIST = 10_000


def _cutoffs(value: Any) -> tuple[int, ...]:
    cutoffs = tuple(dict.fromkeys(int(str(each)) for each in listed(value)))
    if not 1 <= min(cutoffs) <= max(cutoffs) <= LONGEST_LIST:
        raise ValueError
    return cutoffs


class SplitSettings(Settings):
    holdout: float | None = number(None, "The share of ratings to test on (0.2 unless told).", 0, 1, strict=True)
    folds: int | None = whole(None, "Cross-validate with this many folds.", least=2, most=100)
    test: str | None = text(None, "Test on the ratings in this file.", "FILE")
    split: str = choice("random", "Which ratings are held out.", ("random", "per-user", "time", "leave-one-out"))
    sample_users: int | None = whole(None, "Train on everyone, and score this many users.", least=1)
    seed: int = random_seed()

    def check(self) -> None:
        given = [f"`{name}=`" for name in ("holdout", "folds", "test") if getattr(self, name) is not None]
        if len(given) > 1:
            raise InputError(f"{' and '.join(given)} are different ways to get test ratings: give one")
        if self.test is not None and self.split != "random":
            raise InputError("`test=` names the test ratings, so there is nothing for `split=` to choose: give one")
        if given and self.split == "leave-one-out":
            raise InputError(f'`split="leave-one-out"` holds out one rating per user, so it takes no {given[0]}')
        if self.folds and self.split == "time":
            raise InputError('`split="time"` holds out the latest ratings, and has no folds: use `holdout=`')

    @property
    def share(self) -> float:
        return self.holdout or 0.2


class Protocol(SplitSettings):
    at: tuple[int, ...] = setting(
        (10,),
        "List lengths to score.",
        _cutoffs,
        f"whole numbers from 1 to {LONGEST_LIST}, such as 5,10",
        metavar="N,…",
    )
    relevant: float | None = number(None, "Ratings from here up are liked (the top quarter of the scale).")
    anti_relevant: float | None = number(None, "Ratings up to here are disliked (the bottom quarter).")


def sorted_options(options: Mapping[str, Any]) -> tuple[Protocol, Any, KnnSettings]:
    """A request's options as the protocol, the test ratings if they are not in a file, and the options of kNN."""
    knn = {name: value for name, value in options.items() if name in KnnSettings.declared}
    protocol = {name: value for name, value in options.items() if name not in knn or name == "seed"}
    test = None if isinstance(options.get("test"), str | os.PathLike) else options.get("test")
    if test is not None:
        protocol["test"] = "the given ratings"
    return Protocol(**protocol), test, KnnSettings(**knn)
