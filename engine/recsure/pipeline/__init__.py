"""Any ranker with any predictor, a reliability and a calibration."""
