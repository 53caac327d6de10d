"""Files that are small enough to be quick, and large enough to calibrate on."""

import numpy as np
import pandas as pd
import pytest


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
