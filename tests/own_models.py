"""What a user might write."""

import numpy as np

import recsure


class MeanRating(recsure.Scorer):
    def __init__(self, damping=5):
        self.damping = damping
        self.fits = 0

    def fit(self, ratings):
        self.fits += 1
        assert self.fits == 1, "a fitted model was fitted again"
        by_item = ratings.by_item
        self.scores = by_item.sums(by_item.value) / (by_item.counts + self.damping)

    def score(self, profiles):
        return self.scores


class Careless:
    """Lists every item twice, rated or not."""

    def fit(self, ratings):
        self.order = list(np.repeat(np.argsort(-ratings.item_counts, kind="stable"), 2))

    def rank(self, profiles, n):
        return [self.order] * len(profiles)


class Broken(Careless):
    def fit(self, ratings):
        raise RuntimeError("[/x] broke")


class Impatient(Careless):
    def fit(self, ratings):
        raise KeyboardInterrupt


def closest_rater():
    def value(evidence):
        return evidence.each_rater().groupby("pair").similarity.max().reindex(range(len(evidence)), fill_value=0)

    return recsure.Measure([recsure.Factor("closest", value)])


class ItemMean:
    """It only predicts."""

    def fit(self, ratings):
        self.means = np.nan_to_num(ratings.by_item.means, nan=ratings.scale.mid)

    def estimate(self, profiles, wanted):
        return self.means[wanted.index]


class Memoriser(ItemMean):
    """Perfect on the ratings that it was fitted on, and on any that it is shown."""

    def fit(self, ratings):
        super().fit(ratings)
        self.known = ratings.by_user

    def estimate(self, profiles, wanted):
        remembered = self.known.take(profiles.users).lookup(wanted.rows(), wanted.index)
        guessed = np.where(wanted.value > 0, wanted.value, super().estimate(profiles, wanted))
        return np.where(np.isnan(remembered), guessed, remembered)
