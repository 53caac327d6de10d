"""The recommenders, one file each, and the SPECs that name them."""

lazy from recsure.models.knn.reasons import Reasons
lazy from recsure.models.knn.settings import PAPER_SIMILARITIES, KnnSettings
lazy from recsure.models.registry import registered
lazy from recsure.models.specs import Spec

__all__ = ["PAPER_SIMILARITIES", "KnnSettings", "Reasons", "Spec", "registered"]
