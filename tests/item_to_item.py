"""What the tests of `ease`, `rp3beta` and `wary` share."""

import numpy as np


def as_table(rows):
    table = np.zeros((len(rows), rows.width))
    table[rows.rows(), rows.index] = rows.value
    return table


def everyone(ratings):
    return ratings.profiles(np.arange(len(ratings.users)))


def all_scores(model, profiles):
    """Every item's score for each profile, and whether it is a fallback's."""
    listed = np.tile(np.arange(profiles.rated.width), (len(profiles), 1))
    return model.scores_of(profiles, listed), model.is_fallback(profiles, listed)


def ridge_weights(inputs, penalties):
    """One ridge regression per item, on all the others."""
    size = inputs.shape[1]
    weights, penalties = np.zeros((size, size)), np.broadcast_to(penalties, size)
    for item in range(size):
        others = np.arange(size) != item
        gram = inputs[:, others].T @ inputs[:, others] + np.diag(penalties[others])
        weights[others, item] = np.linalg.solve(gram, inputs[:, others].T @ inputs[:, item])
    return weights
