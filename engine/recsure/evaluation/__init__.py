"""The only layer that sees test ratings: splits, metrics and comparisons."""
