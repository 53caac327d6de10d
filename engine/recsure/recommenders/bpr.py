"""Bayesian personalised ranking with item biases. Every rating counts as a positive."""

from dataclasses import dataclass

import numpy as np

from recsure import work
from recsure.arrays import Array
from recsure.data.profiles import Profiles
from recsure.data.ratings import Ratings
from recsure.data.sparse import Arrays
from recsure.errors import InputError
from recsure.jit import kernel
from recsure.machine import require_memory
from recsure.recommenders.base import Builtin, Scorer, Seeded
from recsure.recommenders.chance import below, stream
from recsure.recommenders.dense import factor_rows
from recsure.settings import number, whole
from recsure.vectors import Width, blend, dot, width_of

VISIT = 16  # steps on one user before the next is drawn: their vector and their items stay in the cache
BLOCK_STEPS = 500_000


@dataclass(frozen=True)
class BprSettings(Seeded):
    factors: int = whole(100, "Latent factors.", least=1, most=1024)
    bias_reg: float = number(0.5, "Regularisation of the item biases.", 0)
    reg: float = number(0.01, "Regularisation of the factors; a tenth of it for the negative item.", 0)
    rate: float = number(0.05, "Learning rate.", 0, strict=True)
    iterations: int = whole(50, "Each takes as many steps as there are ratings.", least=1)


class Bpr(Builtin[BprSettings], Scorer):
    """The steps run in one fixed order, on one thread, so a seed always gives the same model."""

    name, settings_type = "bpr", BprSettings

    def _learn(self, ratings: Ratings) -> None:
        settings, rated = self.settings, ratings.by_user
        require_memory(16 * settings.factors * (len(rated) + rated.width), repr(self))
        random, offered = np.random.default_rng(settings.seed), np.flatnonzero(ratings.offered).astype(np.uint32)
        learners = np.flatnonzero((rated.counts > 0) & (rated.counts < len(offered)))
        users, items = factor_rows(len(rated), settings.factors), factor_rows(rated.width, settings.factors)
        for factors, rows in ((users, learners), (items, offered)):
            factors[rows, : settings.factors] = random.normal(0, 0.1, (len(rows), settings.factors))
        bias = np.zeros(rated.width, np.float32)
        rates = np.array([settings.rate, settings.reg, settings.bias_reg], np.float32)
        steps = settings.iterations * len(ratings) if len(learners) else 0
        visit = min(VISIT, 1 + len(ratings) // 10_000)
        for done in range(0, steps, BLOCK_STEPS):
            work.progress("Fitting bpr", done / steps)
            visits = random.choice(learners, -(-min(BLOCK_STEPS, steps - done) // visit))
            seed, room = int(random.integers(2**62)), (np.zeros(rated.width, bool), factor_rows(1, settings.factors))
            _descend(rated.arrays, offered, visits, visit, seed, rates, users, items, bias, room, width_of(users))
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
def _descend(
    rated: Arrays, offered: Array, visits: Array, visit: int, seed: int, rates: Array,
    users: Array, items: Array, bias: Array, room: tuple[Array, Array], width: Width,
) -> None:  # fmt: skip
    """Each step moves a rated item above an unrated one."""
    is_rated, difference = room[0], room[1][0]
    one, rate, state = np.float32(1), rates[0], stream(seed, 0)
    keep, keep_bias = one - rate * rates[1], one - rate * rates[2]
    keep_negative = one - rate * rates[1] / np.float32(10)
    for user in visits:
        own, x = rated[1][rated[0][user] : rated[0][user + 1]], users[user]
        for item in own:
            is_rated[item] = True
        for _ in range(visit):
            state, drawn = below(state, len(own))
            liked = other = own[drawn]
            while is_rated[other]:
                state, drawn = below(state, len(offered))
                other = offered[drawn]
            above, beneath = items[liked], items[other]
            blend(0, difference, 1, above, width)
            blend(1, difference, -1, beneath, width)
            push = rate / (one + np.exp(bias[liked] - bias[other] + dot(x, difference, width)))
            bias[liked], bias[other] = keep_bias * bias[liked] + push, keep_bias * bias[other] - push
            blend(keep, above, push, x, width)
            blend(keep_negative, beneath, -push, x, width)
            blend(keep, x, push, difference, width)
        for item in own:
            is_rated[item] = False
