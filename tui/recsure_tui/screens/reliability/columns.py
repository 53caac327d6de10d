"""The columns of the Reliability screen's summary, in plain words."""

from recsure.reporting.text import count, percent
from recsure_tui.widgets.sheet import Column, column

MEASURES = {"paper": "reliability", "calibrated": "calibrated", "p_hit": "chance of a hit", "lists": "lists only"}
NAME = Column("recommender", "recommender", 15, is_text=True)
MEASURE = Column(
    "measure",
    "signal",
    11,
    MEASURES.__getitem__,
    "reliability is Explore's column, from the neighbours' support and agreement (commands call it paper). calibrated "
    "orders by the error that is expected. A recommender that predicts no ratings has only its lists studied.",
    is_text=True,
)
OF_RATINGS = (
    NAME,
    MEASURE,
    column("spearman", 13, label="tracks error↑"),
    column("mae_top_decile", 10),
    column("mae", 10, label="mean error", help="the mean error of the predicted ratings (MAE)."),
    column("mae_bottom_decile", 11),
    column("baseline_mae", 11, room=88, label="of averages"),
    column("coverage", 8, room=97),
    column("in_range", 8, room=106),
    column("dislike_auc", 15, room=122, label="spots dislikes↑"),
    column("mean_reliability", 11, room=134, label="mean signal"),
    column(
        "rpi", 11, room=146, label="improvement", help="RPI, a published score; it can be high for a useless signal."
    ),
    column("s_median", 14, room=161, label="median support"),
    column(
        "gamma", 14, room=176, label="variance power", help="γ, the exponent that makes the median variance middling."
    ),
)
OF_CLICKS = (
    NAME,
    column("predictions", 12, label="listed items", show=count, help="how many were checked."),
    column("promised", 13, label="hits promised", show=percent, help="the mean chance of a hit."),
    column("observed", 13, label="hits observed", show=percent, help="the share that was among the held-out clicks."),
    column("hit_auc", 11, label="spots hits↑"),
)
