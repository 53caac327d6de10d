"""Calibration as a reliability measure: 1 for no expected error, and 0 for one of half the scale."""

from collections.abc import Mapping

import numpy as np

from recsure._runtime.arrays import Array
from recsure.uncertainty.calibration import Calibration
from recsure.uncertainty.evidence import Evidence
from recsure.uncertainty.factors import Factor, Measure

ERROR = "expected_error"


class Calibrated(Measure):
    def __init__(self, calibration: Calibration) -> None:
        self._calibration = calibration
        super().__init__([Factor(ERROR, self._expected_error, False, _closeness, median=np.nan)], "calibrated")

    def _expected_error(self, evidence: Evidence) -> Array:
        return self.values(evidence)[ERROR]

    def values(self, evidence: Evidence) -> dict[str, Array]:
        """The other calibrated figures come along, so that a study can check their promises too."""
        return self._calibration.figures(evidence.profiles, evidence.pairs)

    def combined(self, partials: Mapping[str, Array], evidence: Evidence) -> Array:
        """It needs no rater, and is missing where there was too little to calibrate on."""
        return partials[ERROR]


def _closeness(expected: Array, median: float, evidence: Evidence) -> Array:
    return np.maximum(1 - 2 * expected / evidence.ratings.scale.range, 0)
