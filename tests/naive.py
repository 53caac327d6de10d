"""The method written out plainly, on dictionaries, sharing nothing with the engine."""

import math
import statistics

import numpy as np
import pandas as pd
from scipy import stats

SCALES = {
    "stars": lambda random, n: random.integers(1, 6, n).astype(float),
    "half stars": lambda random, n: random.integers(1, 11, n) / 2,
    "continuous": lambda random, n: random.uniform(-10, 10, n).round(2),
    "from zero": lambda random, n: random.integers(0, 11, n).astype(float),
    "negative": lambda random, n: random.integers(-3, 4, n).astype(float),
    "two values": lambda random, n: random.integers(0, 2, n).astype(float),
    "thirds": lambda random, n: random.choice([1.1, 2.2, 3.3, 4.4, 5.5], n),
}


def random_frame(kind="stars", seed=0, users=25, items=20, density=0.45):
    random = np.random.default_rng(seed)
    user, item = np.nonzero(random.random((users, items)) < density)
    return pd.DataFrame({"user": user.astype(str), "item": item.astype(str), "rating": SCALES[kind](random, len(user))})


def id_key(label):
    return (0, int(label), label) if label.isdigit() else (1, 0, label)


FIRST_VERSION = {"similarity": "pearson", "centre": "mean", "sort": "balanced"}


def long_tailed(kind, users, items, each, hit=False):
    """Most users share one item or none. With `hit`, nearly everybody has item 0 as well."""
    random = np.random.default_rng(0)
    user = np.repeat(np.arange(users), random.integers(1, 2 * each, users))
    frame = pd.DataFrame({"user": user, "item": 1 + (items * random.random(len(user)) ** 2).astype(int)})
    frame = pd.concat([frame, pd.DataFrame({"user": range(5, users * hit), "item": 0})]).drop_duplicates()
    return frame.astype(str).assign(rating=SCALES[kind](random, len(frame)))


class Naive:
    def __init__(self, frame, similarity="pearson", k=200, shrink=100, min_overlap=2, scale=None):
        self.of = {user: dict(zip(rows["item"], rows.rating, strict=True)) for user, rows in frame.groupby("user")}
        self.items = sorted(set(frame["item"]), key=id_key)
        self.low, self.high = scale or (frame.rating.min(), frame.rating.max())
        self.range, self.mid = self.high - self.low, (self.low + self.high) / 2
        self.kind, self.k, self.shrink, self.min_overlap = similarity, k, shrink, min_overlap
        self.compared, self._neighbours = self.of, {}

    def weight(self, rating):
        return rating if self.low > 0 else rating - self.low + 1

    def similarity(self, u, v):
        a, b = self.compared[u], self.compared[v]
        x, y = (np.array([each[item] for item in a if item in b]) for each in (a, b))
        n = len(x)
        if n < self.min_overlap:
            return 0, n
        jaccard, msd = n / len(a | b), 1 - np.mean((x - y) ** 2) / self.range**2
        if self.kind in ("pearson", "spearman", "blend"):
            correlate = stats.spearmanr if self.kind == "spearman" else stats.pearsonr
            value = correlate(x, y)[0] if np.ptp(x) > 1e-12 and np.ptp(y) > 1e-12 else 0
        elif self.kind == "constrained":
            x, y = (x - self.mid).round(12), (y - self.mid).round(12)
            value = x @ y / math.sqrt((x @ x) * (y @ y)) if x.any() and y.any() else 0
        elif self.kind == "cosine":
            norms = [math.hypot(*map(self.weight, each.values())) for each in (a, b)]
            value = self.weight(x) @ self.weight(y) / math.prod(norms)
        else:
            value = {"msd": msd, "jmsd": jaccard * msd, "jaccard": jaccard}[self.kind]
        value *= n / (n + self.shrink)
        return (n / math.sqrt(len(a) * len(b)) * (0.05 + value) if self.kind == "blend" else value), n

    def neighbours(self, u):
        if u not in self._neighbours:
            found = [(v, *self.similarity(u, v)) for v in self.of if v != u]
            found = [each for each in found if round(each[1], 9) > 0]
            self._neighbours[u] = sorted(found, key=lambda f: (-round(f[1], 9), -f[2], id_key(f[0])))[: self.k]
        return self._neighbours[u]

    def centre(self, u, item):
        return statistics.fmean(self.of[u].values())

    def evidence(self, u, item):
        """The number of raters, S, D and V."""
        raters = [(s, self.of[v][item] - self.centre(v, item)) for v, s, _ in self.neighbours(u) if item in self.of[v]]
        if not raters:
            return 0, 0, math.nan, math.nan
        support = sum(s for s, _ in raters)
        shift = sum(s * d for s, d in raters) / support
        variance = sum(s * (d - shift) ** 2 for s, d in raters) / support
        return len(raters), support, shift, variance * (variance >= 1e-12 * self.range**2)

    def prediction(self, u, item):
        return np.clip(self.centre(u, item) + self.evidence(u, item)[2], self.low, self.high)

    def medians(self):
        known = [self.evidence(u, item) for u in self.of for item in self.of[u]]
        supports, variances = [e[1] for e in known if e[0] >= 1], [e[3] for e in known if e[0] >= 2]
        return statistics.median(supports or [1]), statistics.median(variances or [0])

    def reliability(self, u, item, s_median, v_median):
        raters, support, _, variance = self.evidence(u, item)
        most = self.range**2 / 4
        if not raters or variance >= most * (1 - 1e-12):
            return 0
        gamma = math.log(0.5) / math.log(1 - v_median / most) if 0 < v_median < most else 1
        f_s, f_v = support / (support + s_median), (1 - variance / most) ** gamma
        return (f_s * f_v**f_s) ** (1 / (1 + f_s))

    def recommend(self, u, sort, medians):
        def key(item):
            p, r = self.prediction(u, item), self.reliability(u, item, *medians)
            balanced = r**2 * (p - min(self.mid, statistics.fmean(self.of[u].values())))
            first = {"balanced": balanced, "prediction": p, "reliability": r}[sort]
            return -round(first, 9), -round(r, 9), -round(p, 9), id_key(item)

        return sorted((i for i in self.items if i not in self.of[u] and not math.isnan(self.prediction(u, i))), key=key)


class NaiveBaseline(Naive):
    def __init__(self, frame, **settings):
        super().__init__(frame, **settings)
        self.overall, self.user_bias, self.item_bias = frame.rating.mean(), dict.fromkeys(self.of, 0), {}
        for _ in range(10):
            for item in self.items:
                left = [r[item] - self.overall - self.user_bias[u] for u, r in self.of.items() if item in r]
                self.item_bias[item] = sum(left) / (len(left) + 5)
            for u, rated in self.of.items():
                self.user_bias[u] = sum(r - self.overall - self.item_bias[i] for i, r in rated.items()) / (
                    len(rated) + 5
                )
        residuals = {u: {i: r - self.centre(u, i) for i, r in rated.items()} for u, rated in self.of.items()}
        self.spread = np.std([each for rated in residuals.values() for each in rated.values()])
        self.compared = residuals if self.kind in ("pearson", "blend") else self.of
        self.damping = {"blend": 0.15, "pearson": 0.2, "constrained": 1, "msd": 3}.get(self.kind, 0.3)

    def centre(self, u, item):
        return self.overall + self.user_bias.get(u, 0) + self.item_bias.get(item, 0)

    def prediction(self, u, item):
        raters, support, shift, _ = self.evidence(u, item)
        added = shift * support / (support + self.damping) if raters else 0
        return np.clip(self.centre(u, item) + added, self.low, self.high)

    def likely(self, u, item, is_count=False):
        fame = sum(item in rated for rated in self.of.values()) / len(self.of)
        exposure = (self.evidence(u, item)[1] + 5 * self.damping * fame) / math.sqrt(fame + 0.1)
        liking = stats.norm.cdf(self.prediction(u, item), self.low + self.range * 5 / 8, self.spread)
        return exposure * (self.prediction(u, item) / self.high if is_count else liking**1.25)
