"""The version of recsure."""

__version__ = "0.2.3"
