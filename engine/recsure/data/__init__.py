"""Values only: ratings, their scale and ids, profiles, splits, and tables that describe them."""

lazy from recsure.data.ids import id_order
lazy from recsure.data.options import SEPARATOR_NAMES
lazy from recsure.data.ratings import NO_RATINGS
lazy from recsure.data.scale import Scale
lazy from recsure.data.search import SearchIndex
lazy from recsure.data.summaries import history

__all__ = ["NO_RATINGS", "SEPARATOR_NAMES", "Scale", "SearchIndex", "history", "id_order"]
