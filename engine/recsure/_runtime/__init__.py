"""Plumbing that knows no rating: threads and clusters, cancellation, compiled kernels, and array helpers."""
