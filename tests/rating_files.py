"""A small set of ratings, and ways to write and compare it."""

import io
import tarfile
import zipfile

import numpy as np
import pandas as pd


def stars(values=(1, 2, 3, 4, 5), shares=None, users=30, items=20):
    """Most users have rated most items."""
    random = np.random.default_rng(0)
    user, item = np.nonzero(random.random((users, items)) < 0.7)
    shares = None if shares is None else np.divide(shares, np.sum(shares))
    return pd.DataFrame({"user": user + 1, "item": item + 101, "rating": random.choice(values, len(user), p=shares)})


STARS = stars()
CSV = STARS.to_csv(index=False)


def triples(ratings):
    return list(ratings.to_frame()[["user", "item", "rating"]].itertuples(index=False, name=None))


def expected(frame=STARS):
    return [(str(user), str(item), rating) for user, item, rating in frame.itertuples(index=False)]


def as_bytes(content):
    return content.encode() if isinstance(content, str) else content


def zipped(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def tarred(files, mode="w"):
    with tarfile.open(fileobj=(data := io.BytesIO()), mode=mode) as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(as_bytes(content))
            archive.addfile(entry, io.BytesIO(as_bytes(content)))
    return data.getvalue()


def written(write, *arguments, **options):
    """The bytes that a function writes to the file it is given."""
    write(data := io.BytesIO(), *arguments, **options)
    return data.getvalue()
