"""What a reader needs in order to repeat a result."""

import hashlib

import numpy as np

from recsure import __version__
from recsure.data.ratings import Ratings
from recsure.settings import Settings, shown, spelled


def provenance(ratings: Ratings, *settings: Settings, protocol: str = "") -> dict[str, str]:
    """For a table's `attrs`. Of the settings, and of the reading options, it lists those that were given."""
    given = {name: value for group in (ratings.origin.options, *settings) for name, value in group.given.items()}
    facts = {
        "data": ratings.origin.name,
        "checksum": f"{checksum(ratings)} (SHA-256 of the ratings as read)",
        "protocol": protocol,
        "settings": ", ".join(f"{spelled(name)}={shown(value)}" for name, value in given.items()) or "the defaults",
        "version": f"recsure {__version__}",
    }
    return {label: text for label, text in facts.items() if text}


def checksum(ratings: Ratings) -> str:
    """Of the ids, values, times and scale. The file's format and the order of its rows play no part."""
    ids = ratings.users.labels.tolist(), ratings.items.labels.tolist()
    digest = hashlib.sha256(ascii((ids, float(ratings.scale.low), float(ratings.scale.high))).encode())
    for array in (*ratings.by_user.arrays, ratings.time):
        if array is not None:
            digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()
