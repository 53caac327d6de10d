"""Fitting a model from its SPEC, and reading its lists."""

import numpy as np

from recsure.models import KnnSettings, Spec
from recsure.models.lists import ranked_lists


def fitted(spec, ratings, **options):
    model = Spec.parse(spec).build(KnnSettings(**options))
    model.fit(ratings)
    return model


def lists(model, ratings, n=10):
    return np.concatenate([ranked_lists(model, ratings.profiles(block), n) for block in ratings.blocks()])
