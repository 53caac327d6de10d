"""Results as text and files. It knows tables, and nothing of how they were computed."""

lazy from recsure.reporting.columns import RANGE_LEVEL, SIGNIFICANT, described
lazy from recsure.reporting.formats import FORMATS, aligned

__all__ = ["FORMATS", "RANGE_LEVEL", "SIGNIFICANT", "aligned", "described"]
