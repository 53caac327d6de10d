"""What keeps the app's tests quick: no idle waits, rough models, and files just large enough to calibrate on."""

import numpy as np
import pandas as pd
import pytest
from textual import _wait
from textual._compositor import Compositor

from recsure.evaluation import judge
from recsure.uncertainty import examples, trees
from recsure_tui.screens.explore import browsing


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    """The pilot guesses from the processor's load when a key is handled. The driver knows, so it need not wait.

    A screen is drawn only when a test looks at it.
    """
    monkeypatch.setattr(Compositor, "render_partial_update", lambda compositor: compositor._dirty_regions.clear())
    monkeypatch.setattr(_wait, "SLEEP_GRANULARITY", 0.0005)
    monkeypatch.setattr(_wait, "SLEEP_IDLE", 1e9)
    monkeypatch.setattr(browsing, "SETTLED", 0.01)
    monkeypatch.setattr(judge, "LARGE", 0)
    monkeypatch.setattr(judge, "QUICK_JUDGE", "bmf:sweeps=3")
    monkeypatch.setattr(judge, "EXAMPLES", 2000)
    monkeypatch.setattr(examples, "PARTS", 2)
    monkeypatch.setattr(trees, "ROUNDS", 15)


@pytest.fixture(scope="session")
def few_films(films, tmp_path_factory):
    """The first users of the films, with a file beside them that puts a few of them in a club."""
    folder = tmp_path_factory.mktemp("few_films")
    frame = films.where(films.by_user.rows() < 140).to_frame()[["user", "item", "rating"]]
    frame.to_csv(folder / "ratings.csv", index=False)
    users = frame.user.unique()
    club = np.where(np.arange(len(users)) < 20, "member", "outsider")
    pd.DataFrame({"user": users, "club": club}).to_csv(folder / "users.csv", index=False)
    return str(folder / "ratings.csv")


@pytest.fixture(scope="session")
def few_clicks(films, tmp_path_factory):
    path = tmp_path_factory.mktemp("few_clicks") / "clicks.csv"
    films.where(films.by_user.rows() < 400).to_frame()[["user", "item"]].to_csv(path, index=False)
    return str(path)
