"""The settings of user kNN."""

from typing import Any, Self

from recsure.errors import InputError
from recsure.settings import Settings, choice, number, random_seed, whole

SIMILARITIES = ("pearson", "constrained", "spearman", "msd", "jmsd", "cosine", "jaccard")
PAPER_SIMILARITIES = SIMILARITIES[:5]
ORDERS = ("balanced", "prediction", "reliability")
POSTER_GRID = {"similarity": ("cosine", "jaccard"), "k": (5, *range(10, 101, 10))}
PRESETS = {"paper": {"k": 500, "shrink": 0, "min_overlap": 1}}


class KnnSettings(Settings):
    similarity: str = choice("pearson", "How alike two users are.", SIMILARITIES)
    k: int = whole(200, "Neighbours per user.", least=1)
    shrink: float = number(100.0, "Scale similarity by n / (n + this), for n items in common.", 0)
    min_overlap: int = whole(2, "Items that two users must have in common.", least=1)
    centre: str = choice("mean", "What the neighbours' opinions are added to.", ("mean", "baseline"))
    preset: str | None = choice(None, "paper: k 500, shrink 0, min-overlap 1; others override it.", tuple(PRESETS))
    s_median: float | None = number(None, "Fix the support that counts as middling.", 0, strict=True)
    v_median: float | None = number(None, "Fix the variance that counts as middling.", 0)
    sort: str = choice("balanced", "The order of recommendations.", ORDERS)
    min_reliability: float = number(0.0, "Recommend nothing less reliable than this.", 0, 1)
    seed: int = random_seed()

    def check(self) -> None:
        if self.centre == "baseline" and self.similarity != "pearson":
            raise InputError(f'`centre="baseline"` works with the similarity pearson only, not with {self.similarity}')

    def without_order(self) -> Self:
        """The settings that predictions depend on."""
        return self.changed(sort=None, min_reliability=None)

    def defaults(self) -> dict[str, Any]:
        return super().defaults() | PRESETS.get(self.given.get("preset", ""), {})
