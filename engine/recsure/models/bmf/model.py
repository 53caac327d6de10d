"""`bmf`: Salakhutdinov and Mnih's Bayesian matrix factorisation, with biases, and a noise level per user and item."""

from collections.abc import Callable

import numpy as np

from recsure._runtime import work
from recsure._runtime.arrays import Array
from recsure._runtime.machine import one_thread, require_memory
from recsure.data.profiles import Profiles
from recsure.data.ratings import Ratings
from recsure.data.sparse import Sparse
from recsure.errors import InputError
from recsure.models.base import Model, Scorer, Seeded
from recsure.models.bmf.chain import KEPT, Chain, Posterior
from recsure.models.bmf.choices import RANK
from recsure.models.liking import chance_of_liking, has_opinions, popular_and_liked
from recsure.models.registry import register
from recsure.settings import whole

# With the bias and a rating's target, these fill whole vectors.
FEW_FACTORS, MANY_FACTORS = 14, 30
DENSE = 50  # ratings for each user and item, from which more factors pay
POPULAR_RATINGS = 10  # everybody's exposure starts from this many ratings, spread over the items as all ratings are
LEAST_PERSONAL = 0.1  # of an item's popular exposure: with less, a profile's own choices hardly speak for the item
PAIRS_AT_ONCE = 1024  # their rows stay in the processor's cache


class BmfSettings(Seeded):
    factors: int | None = whole(None, "Latent factors: by default 14, or 30 on dense data.", least=1, most=126)
    sweeps: int = whole(60, "Rounds of Gibbs sampling over users and items.", least=1)


@register
class Bmf(Model[BmfSettings], Scorer):
    name, settings_type = "bmf", BmfSettings
    description = "Bayesian matrix factorisation"
    grid = {"factors": (6, 14, 30, 62)}

    def _learn(self, ratings: Ratings) -> None:
        if ratings.feedback == "clicks":
            raise InputError("bmf predicts ratings, and clicks have none: use another recommender, such as ease")
        rows = np.count_nonzero(ratings.by_user.counts) + np.count_nonzero(ratings.candidates)
        factors = self.settings.factors or (MANY_FACTORS if len(ratings) >= DENSE * rows else FEW_FACTORS)
        row_bytes = (12 * KEPT + 40) * (factors + 2) + 28 * RANK
        require_memory(row_bytes * (len(ratings.users) + len(ratings.items)) + 28 * len(ratings), repr(self))
        shares = ratings.by_user.value / ratings.scale.range  # their squares neither overflow nor vanish
        self._mean, self._unit = ratings.scale.range * np.array([shares.mean(), max(shares.std(), 1e-6)])
        del shares
        with one_thread("blas"):
            by_user, by_item = self._standardised(ratings.by_user), self._standardised(ratings.by_item)
            self._chain = Chain(by_user, by_item, factors, self.settings.sweeps, self.settings.seed)
        self._item_terms = _terms(self._chain.items, of_items=True)
        self._directions = self._chain.choices.directions.astype(np.float64)
        # An item with one rater links nobody. The more ratings go to such items, the more popularity has to decide.
        linking = len(ratings) - np.count_nonzero(ratings.item_counts == 1)
        self._popular = POPULAR_RATINGS * ratings.item_counts / max(linking, 1)
        self._fallback = popular_and_liked(ratings)

    def _standardised(self, rated: Sparse) -> Sparse:
        return rated.valued((rated.value - self._mean) / self._unit)

    def _on_scale(self, standardised: Array) -> Array:
        scale = self.ratings.scale
        return np.clip(self._mean + self._unit * standardised, scale.low, scale.high)

    def _users(self, profiles: Profiles) -> Posterior:
        users = self._chain.users.take(profiles.users)
        if (guests := np.flatnonzero(profiles.users < 0)).size:
            users.put(guests, self._chain.guests(self._standardised(profiles.rated.take(guests))))
        return users

    def estimate(self, profiles: Profiles, wanted: Sparse) -> Array:
        """The posterior mean of each wanted rating."""
        return self._predictions(self._users(profiles), wanted)

    def _predictions(self, users: Posterior, wanted: Sparse) -> Array:
        terms = _terms(users, of_items=False)
        return self._on_scale(_per_pair(wanted, lambda user, item: np.vecdot(terms[user], self._item_terms[item])))

    def signals(self, profiles: Profiles, wanted: Sparse) -> dict[str, Array]:
        """What calibration may learn from. The variances are in units of the variance of all training ratings.

        `variance` is the doubt about the expected rating. A real one varies around that by the product of the noises.
        """
        users, items = self._users(profiles), self._chain.items
        return {
            "prediction": self._predictions(users, wanted),
            "variance": wanted.spread(users.variances) + items.variances[wanted.index],
            "user noise": wanted.spread(users.noise),
            "item noise": items.noise[wanted.index],
        }

    def score(self, profiles: Profiles) -> Array:
        """The exposure (how likely this person is to pick the item up) times the squared chance that they like it."""
        scores = np.maximum(self._chain.choices.tastes(profiles.rated) @ self._directions.T, 0) + self._popular
        if has_opinions(self.ratings):
            predictions = self._on_scale(_terms(self._users(profiles), of_items=False) @ self._item_terms.T)
            scores *= chance_of_liking(self.ratings, predictions) ** 2
        scores[profiles.rated.counts == 0] = self._fallback
        return scores

    def is_fallback(self, profiles: Profiles, listed: Array) -> Array:
        """Which listed items are there only because they are popular and liked. Padding is not."""
        pairs, tastes = Sparse.of_lists(listed, profiles.rated.width), self._chain.choices.tastes(profiles.rated)
        personal = _per_pair(pairs, lambda user, item: np.vecdot(tastes[user], self._directions[item]))
        found = np.zeros(listed.shape, bool)
        found[listed >= 0] = personal < LEAST_PERSONAL * self._popular[pairs.index]
        return found


def _terms(side: Posterior, *, of_items: bool) -> Array:
    """Rows such that a user's times an item's is the mean of the samples' predictions."""
    count, kept, size = side.samples.shape
    terms = np.ones((count, 2 + kept * (size - 1)))
    terms[:, int(of_items)] = side.samples[:, :, 0].mean(axis=1, dtype=np.float64)
    terms[:, 2:] = side.samples[:, :, 1:].reshape(count, kept * (size - 1)) / kept**0.5
    return terms


def _per_pair(pairs: Sparse, figure: Callable[[Array, Array], Array]) -> Array:
    """figure(rows, items) for all the entries, a few at a time."""
    rows, figures = pairs.rows(), np.empty(len(pairs.index))
    for first in range(0, len(rows), PAIRS_AT_ONCE):
        work.checkpoint()
        few = slice(first, first + PAIRS_AT_ONCE)
        figures[few] = figure(rows[few], pairs.index[few])
    return figures
