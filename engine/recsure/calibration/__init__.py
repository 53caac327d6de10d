"""What a fitted predictor's errors really look like, learned from ratings that it has not seen."""
