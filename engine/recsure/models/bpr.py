"""Bayesian personalised ranking with item biases. Every rating counts as a positive."""

import numpy as np

from recsure._runtime import work
from recsure._runtime.arrays import Array
from recsure._runtime.dense import factor_rows
from recsure._runtime.jit import kernel
from recsure._runtime.machine import require_memory
from recsure._runtime.sampling import below, stream
from recsure._runtime.vectors import Width, blend, dot, prefetch, width_of
from recsure.data.profiles import Profiles
from recsure.data.ratings import Ratings
from recsure.data.sparse import Arrays
from recsure.errors import InputError
from recsure.models.base import Model, Scorer, Seeded
from recsure.models.registry import register
from recsure.settings import number, whole

VISIT = 16  # steps on one user before the next is drawn: their vector and their items stay in the cache
BLOCK_STEPS = 500_000
AHEAD = 4  # an item's factors are fetched this many steps before they are needed


class BprSettings(Seeded):
    factors: int = whole(100, "Latent factors.", least=1, most=1024)
    bias_reg: float = number(0.5, "Regularisation of the item biases.", 0)
    reg: float = number(0.01, "Regularisation of the factors; a tenth of it for the negative item.", 0)
    rate: float = number(0.05, "Learning rate.", 0, strict=True)
    iterations: int = whole(50, "Each takes as many steps as there are ratings.", least=1)


@register
class Bpr(Model[BprSettings], Scorer):
    """The steps run in one fixed order, on one thread, so a seed always gives the same model. Others draw them."""

    name, settings_type = "bpr", BprSettings
    description = "matrix factorisation by pairwise ranking"
    grid = {"factors": (10, 50, 100), "bias_reg": (0, 0.5, 1), "reg": (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.1)}

    def _learn(self, ratings: Ratings) -> None:
        settings, rated = self.settings, ratings.by_user
        require_memory(16 * settings.factors * (len(rated) + rated.width), repr(self))
        random, candidates = np.random.default_rng(settings.seed), np.flatnonzero(ratings.candidates).astype(np.uint32)
        learners = np.flatnonzero((rated.counts > 0) & (rated.counts < len(candidates)))
        users, items = factor_rows(len(rated), settings.factors), factor_rows(rated.width, settings.factors)
        for factors, rows in ((users, learners), (items, candidates)):
            factors[rows, : settings.factors] = random.normal(0, 0.1, (len(rows), settings.factors))
        bias = np.zeros(rated.width, np.float32)
        rates = np.array([settings.rate, settings.reg, settings.bias_reg], np.float32)
        steps = settings.iterations * len(ratings) if len(learners) else 0
        visit = min(VISIT, 1 + len(ratings) // 10_000)
        starts = range(0, steps, BLOCK_STEPS)
        sizes = (-(-min(BLOCK_STEPS, steps - done) // visit) for done in starts)
        plans = ((random.choice(learners, size), int(random.integers(2**62))) for size in sizes)

        def drawn(plan: tuple[Array, int]) -> Array:
            triples = np.empty((len(plan[0]), visit, 3), np.uint32)
            _draw(rated.arrays, candidates, *plan, np.zeros(rated.width, bool), triples)
            return triples.reshape(-1, 3)

        for done, triples in zip(starts, work.map_ahead(drawn, plans), strict=True):
            work.progress("Fitting bpr", done / steps)
            _descend(triples, rates, users, items, bias, factor_rows(1, settings.factors)[0], width_of(users))
        if not np.isfinite(users).all():
            raise InputError(f"{self!r} diverged: lower its rate or its regularisation")
        self.user_factors, self.item_factors, self.bias = users, items, bias
        self._columns = items.T.astype(np.float64)

    def score(self, profiles: Profiles) -> Array:
        """A guest has no learned vector, and stands in the middle of their items."""
        own = self.user_factors[profiles.users]
        for guest in np.flatnonzero(profiles.users < 0):
            items = profiles.rated.take(np.array([guest])).index
            own[guest] = self.item_factors[items].sum(axis=0) / max(len(items), 1)
        return own @ self._columns + self.bias


@kernel
def _draw(rated: Arrays, candidates: Array, visits: Array, seed: int, is_rated: Array, triples: Array) -> None:
    """For each step of each visit: the user, an item that they rated, and one that they did not."""
    state = stream(seed, 0)
    for visit in range(len(visits)):
        user, steps = visits[visit], triples[visit]
        own = rated.index[rated.starts[user] : rated.starts[user + 1]]
        for item in own:
            is_rated[item] = True
        for turn in range(len(steps)):
            state, drawn = below(state, len(own))
            liked = other = own[drawn]
            while is_rated[other]:
                state, drawn = below(state, len(candidates))
                other = candidates[drawn]
            steps[turn, 0], steps[turn, 1], steps[turn, 2] = user, liked, other
        for item in own:
            is_rated[item] = False


@kernel
def _descend(
    triples: Array, rates: Array, users: Array, items: Array, bias: Array, difference: Array, width: Width
) -> None:
    """Each step moves the rated item above the unrated one."""
    one, rate = np.float32(1), rates[0]
    keep, keep_bias = one - rate * rates[1], one - rate * rates[2]
    keep_negative = one - rate * rates[1] / np.float32(10)
    for turn in range(len(triples)):
        if turn + AHEAD < len(triples):
            prefetch(items[triples[turn + AHEAD, 1]], width)
            prefetch(items[triples[turn + AHEAD, 2]], width)
        liked, other = triples[turn, 1], triples[turn, 2]
        x, above, beneath = users[triples[turn, 0]], items[liked], items[other]
        blend(0, difference, 1, above, width)
        blend(1, difference, -1, beneath, width)
        push = rate / (one + np.exp(bias[liked] - bias[other] + dot(x, difference, width)))
        bias[liked], bias[other] = keep_bias * bias[liked] + push, keep_bias * bias[other] - push
        blend(keep, above, push, x, width)
        blend(keep_negative, beneath, -push, x, width)
        blend(keep, x, push, difference, width)
