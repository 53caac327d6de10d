"""Ratings, and how they are read, described and split."""
