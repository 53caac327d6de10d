"""The columns of the study's summary."""

from recsure.reporting.text import percent, three, two
from recsure_tui.widgets.sheet import Column

MEASURE = "paper is the reliability column; calibrated orders by the expected error."
TRACKS = "Spearman's rank correlation of reliability with a small error: 0 is useless."
SUMMARY = (
    Column("similarity", "similarity"),
    Column("measure", "measure", 10, help=MEASURE, is_text=True),
    Column("spearman", "tracks error", 12, three, TRACKS),
    Column("mae_top_decile", "best tenth", 10, three, "the MAE of the most reliable tenth."),
    Column("mae", "MAE", 6, three, "the mean error of all predictions."),
    Column("mae_bottom_decile", "worst tenth", 11, three, "the MAE of the least reliable tenth."),
    Column("coverage", "coverage", 8, percent, "the share of held-out ratings that get a prediction."),
    Column("baseline_mae", "baseline", 8, three, "the MAE of user and item averages.", 90),
    Column("rpi", "RPI", 6, two, "the reliability prediction improvement; it can be high for a useless measure.", 100),
    Column("mean_reliability", "mean R", 6, two, "the mean reliability.", 110),
    Column("s_median", "median S", 8, two, "the support that counts as middling.", 130),
    Column("gamma", "γ", 5, two, "the exponent that makes the median variance middling.", 130),
)
