"""How far a prediction can be trusted: the factors and measures of reliability, and calibration. Knows no model."""
