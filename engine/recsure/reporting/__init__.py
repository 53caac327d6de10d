"""Results as text and files. It knows tables, and nothing of how they were computed."""

lazy from recsure.reporting.columns import RANGE_LEVEL, SIGNIFICANT, described
lazy from recsure.reporting.document import row_names
lazy from recsure.reporting.formats import FORMATS, aligned
lazy from recsure.reporting.values import records

__all__ = ["FORMATS", "RANGE_LEVEL", "SIGNIFICANT", "aligned", "described", "records", "row_names"]
