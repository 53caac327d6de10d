"""Every column of every result, described once: the screens, the help and the reports all read this."""

from dataclasses import dataclass
from typing import Any

from recsure.reporting.text import formatted, plain

HIGHER, LOWER, NEITHER = 1, -1, 0
RANGE_LEVEL = 0.8  # how often the calibrated range holds the real rating
SIGNIFICANT = 0.05  # a corrected p-value below this is a real difference


@dataclass(frozen=True)
class Description:
    label: str
    meaning: str = ""
    format: str = ""  # of a number, as `format` takes it; it implies the unit
    direction: int = NEITHER  # which way is better

    def show(self, value: Any) -> str:
        return formatted(self.format)(value) if self.format else plain(value)


def _metric(name: str, label: str, meaning: str) -> dict[str, Description]:
    opposite = f"1 − {label} with the disliked items as hits: 1 means no bad suggestion."
    return {
        name: Description(label, meaning, ".3f", HIGHER),
        f"anti_{name}": Description(f"anti-{label}", opposite, ".3f", HIGHER),
    }


def _balances(name: str) -> dict[str, Description]:
    return {
        f"mean_{name}": Description("mean", "the mean of a metric and its anti-metric.", ".3f", HIGHER),
        f"harmonic_{name}": Description("harmonic", "their harmonic mean.", ".3f", HIGHER),
        f"likelihood_{name}": Description("ratio", "the likelihood ratio, metric ÷ (1 − anti-metric).", ".3g", HIGHER),
    }


def _share(label: str, meaning: str, direction: int = NEITHER) -> Description:
    return Description(label, meaning, ".1%", direction)


def _count(label: str, meaning: str = "") -> Description:
    return Description(label, meaning, ",.0f")


def _error(label: str, meaning: str) -> Description:
    return Description(label, meaning, ".3f", LOWER)


COLUMNS = {
    # Users, items and neighbours
    "neighbour": Description("user"),
    "ratings": _count("ratings"),
    "mean": Description("mean", "the average rating.", ".2f"),
    "spread": Description("spread", "the standard deviation of the ratings: high for a divisive item.", ".2f"),
    "similarity": Description("similarity", "how alike the two are, from 0 to 1; less if they share little.", ".3f"),
    "overlap": _count("common", "how many items both rated."),
    "gave": Description("gave", "this neighbour's rating of the selected item.", ".3g"),
    # Recommendations
    "rank": Description("#", "the place in the list.", ".0f"),
    "prediction": Description("prediction", "the rating that the user is expected to give.", ".2f"),
    "reliability": Description(
        "reliability",
        "high when many close neighbours rated the item (support, S) and they agree (a low variance, V). It orders "
        "the predictions of this data set, with about 0.5 in the middle. It is not a probability.",
        ".2f",
        HIGHER,
    ),
    "raters": _count("raters", "how many of the neighbours rated the item."),
    "low": Description(f"{RANGE_LEVEL:.0%} range", "holds the real rating that often.", ".1f"),
    "p_like": Description("like", "the chance of a relevant rating, if the user rates the item.", ".0%", HIGHER),
    "p_dislike": Description("dislike", "the chance of an anti-relevant rating.", ".0%", LOWER),
    "p_hit": Description("hit", "the chance that the user picks it, in a quarter as many clicks again.", ".1%", HIGHER),
    "note": Description("note"),
    # Comparisons
    "expected_dislikes": _share(
        "expected dislikes",
        "the share of the list that the user would dislike, estimated for every item by one judge. "
        "Believe this one for who annoys people least.",
        LOWER,
    ),
    "catalogue": _share("catalogue", "the share of the candidate items that are in somebody's list.", HIGHER),
    "novelty": Description(
        "novelty", "how little known the listed items are: −log₂ of their share of users.", ".2f", HIGHER
    ),
    "gini": Description(
        "Gini", "how unevenly items are listed: 0 is evenly, and 1 is the same few for all.", ".3f", LOWER
    ),
    "served": _share("served", "the share of users whose list is full.", HIGHER),
    "users": _count("users"),
    "users_needed": _count("users needed", "roughly how many users would settle an undecided row."),
    **_metric("ndcg", "nDCG", "liked items near the top, the best liked counting most."),
    **_metric("map", "MAP", "the precision at each liked item, averaged."),
    **_metric("precision", "prec.", "the share of the list that is liked."),
    **_metric("recall", "recall", "the share of the liked items that is listed."),
    **_metric("mrr", "MRR", "1 / the rank of the first liked item."),
    **_metric("success", "success", "the share of users with a liked item in the list."),
    **_balances("ndcg"),
    **_balances("map"),
    "relevant": _share("liked", "the share of the list that the user gave a relevant test rating.", HIGHER),
    "borderline": _share("so-so", "the share with a test rating between the thresholds."),
    "anti_relevant": _share("disliked", "the share with an anti-relevant test rating.", LOWER),
    "unknown": _share("unknown", "the share with no test rating."),
    "judged": _share("judged", "the share of the list that has any test rating. The rest is unknown."),
    "disliked_of_judged": _share("of judged", "disliked ÷ judged: obscure lists cannot game this.", LOWER),
    "mae": _error("MAE", "the mean error of the predicted ratings."),
    "baseline_mae": Description("baseline", "the MAE of user and item averages on the same ratings.", ".3f"),
    "rmse": _error("RMSE", "the root of the mean squared error."),
    "coverage": _share("coverage", "the share of the held-out ratings that get a prediction.", HIGHER),
    # Bad suggestions
    "disliked": _count("disliked", "how many of these suggestions got an anti-relevant test rating."),
    "liked": _count("liked", "how many got a relevant one."),
    "first_at": _count("first", "the rank of the first disliked one."),
    "suggested": _count("suggested", "how many lists hold the item."),
    # Limits on dislikes
    "max_dislike": _share("limit", "nothing with a greater chance of a dislike is listed."),
    "kept": _share("kept", "the share of the unfiltered lists that the limit keeps.", HIGHER),
    "judged_items": _count("rated", "how many listed items have a test rating."),
    "disliked_high": _share("at most", "a 95% upper bound on the share of those that were disliked.", LOWER),
    # Studies of a measure
    "dislike_auc": Description(
        "dislike AUC", "how well the chance of a dislike tells dislikes apart: 0.5 is useless.", ".3f", HIGHER
    ),
    "hit_auc": Description(
        "AUC", "how well the chance of a hit tells hits from misses: 0.5 is useless.", ".3f", HIGHER
    ),
    "in_range": _share("in range", f"how often the {RANGE_LEVEL:.0%} range held the real rating."),
    "promised": Description("promised", "the mean of the calibrated figure.", ".4f"),
    "observed": Description("observed", "what happened on held-out data.", ".4f"),
    "measure": Description("measure", "paper is the reliability column; calibrated orders by the expected error."),
    "spearman": Description(
        "tracks error", "the rank correlation of reliability with a small error: 0 is useless.", ".3f", HIGHER
    ),
    "mae_top_decile": _error("best tenth", "the MAE of the most reliable tenth."),
    "mae_bottom_decile": Description("worst tenth", "the MAE of the least reliable tenth.", ".3f"),
    "rpi": Description("RPI", "the reliability prediction improvement; it can be high for a useless measure.", ".2f"),
    "mean_reliability": Description("mean R", "the mean reliability.", ".2f"),
    "s_median": Description("median S", "the support that counts as middling.", ".2f"),
    "v_median": Description("median V", "the variance that counts as middling.", ".2f"),
    "gamma": Description("γ", "the exponent that makes the median variance middling.", ".2f"),
}


def described(column: str) -> Description:
    """A column that needs no explaining is labelled with its name."""
    return COLUMNS.get(column) or Description(column.replace("_", " "))
