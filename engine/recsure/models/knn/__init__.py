"""User kNN: similarity, the search for neighbours, their evidence, predictions, and the order of a list."""
