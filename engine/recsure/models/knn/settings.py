"""The settings of user kNN."""

from typing import Any, Self

from recsure.errors import InputError
from recsure.settings import Settings, choice, number, random_seed, whole

SIMILARITIES = ("pearson", "constrained", "spearman", "msd", "jmsd", "cosine", "jaccard", "blend")
PAPER_SIMILARITIES = SIMILARITIES[:5]
ORDERS = ("balanced", "prediction", "reliability", "likely")
POSTER_GRID = {"similarity": ("cosine", "jaccard"), "k": (5, *range(10, 101, 10))}
PRESETS = {
    "paper": {"similarity": "pearson", "k": 500, "shrink": 0, "min_overlap": 1, "centre": "mean", "sort": "balanced"}
}
FOR_CHOICES = {"similarity": "cosine", "shrink": 10, "min_overlap": 1}  # the defaults on counts and clicks


class KnnSettings(Settings):
    similarity: str = choice("blend", "How alike two users are (cosine on counts and clicks).", SIMILARITIES)
    k: int = whole(200, "Neighbours per user.", least=1)
    shrink: float = number(100.0, "Trust n items in common by n / (n + this) (10 on counts and clicks).", 0)
    min_overlap: int = whole(2, "Items that two users must share (1 for blend, and on counts and clicks).", least=1)
    centre: str = choice("baseline", "What the neighbours' opinions are added to.", ("mean", "baseline"))
    preset: str | None = choice(None, "paper: the publication's kNN. Other settings override it.", tuple(PRESETS))
    s_median: float | None = number(None, "Fix the support that counts as middling.", 0, strict=True)
    v_median: float | None = number(None, "Fix the variance that counts as middling.", 0)
    sort: str = choice("likely", "The order of recommendations.", ORDERS)
    min_reliability: float = number(0.0, "Recommend nothing less reliable than this.", 0, 1)
    max_dislike: float | None = number(None, "Recommend nothing with a greater chance of a dislike.", 0, 1)
    seed: int = random_seed()

    def defaults(self) -> dict[str, Any]:
        if preset := self.given.get("preset"):
            return super().defaults() | PRESETS[preset]
        return super().defaults() | ({"min_overlap": 1} if self.given.get("similarity", "blend") == "blend" else {})

    def changes(self) -> dict[str, Any]:
        """A setting whose default depends on the data counts whenever it is given."""
        changed = super().changes()
        return {name: value for name, value in self.given.items() if name in changed or name in FOR_CHOICES}

    def suited_to(self, feedback: str) -> Self:
        """With the defaults for this kind of data filled in."""
        if feedback == "clicks" and (self.centre == "mean" or self.sort in ("balanced", "prediction")):
            raise InputError(
                "clicks have no ratings to predict, so kNN takes no `preset=` or `centre=` on them, and its `sort=` is "
                "likely or reliability"
            )
        if feedback in ("counts", "clicks") and not self.preset:
            return type(self)(**FOR_CHOICES | dict(self.given))
        return self

    def without_medians(self) -> Self:
        """For when no reliability is asked for: fixed medians spare the search that would find them."""
        return self.changed(s_median=1, v_median=1)

    def without_order(self) -> Self:
        """The settings that predictions depend on."""
        return self.changed(sort=None, min_reliability=None, max_dislike=None)
