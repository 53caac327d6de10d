"""What is known of users or items besides their ratings, such as gender or genre."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from recsure.data.sparse import Sparse
from recsure.errors import InputError

UNKNOWN = "unknown"  # the label of those who have no other


@dataclass(frozen=True, eq=False)
class Attribute:
    """`members` has a row for each user or item, and an entry for each of its labels. No row is empty."""

    of: Literal["user", "item"]
    values: tuple[str, ...]  # the labels, one for each column of `members`
    members: Sparse


def attribute_named(attributes: Mapping[str, Attribute], name: str) -> Attribute:
    """The attribute with this name, whatever its case or number: `Genre` finds `genres`."""

    def plain(text: str) -> str:
        return re.sub(r"[\W_]|s$", "", text.lower())

    alike = [name] if name in attributes else [each for each in attributes if plain(each) == plain(name)]
    if not alike:
        there = f"there are: {', '.join(attributes)}" if attributes else "give a file of them as `users=` or `items=`"
        raise InputError(f"there is no attribute {name!r} of users or items; {there}")
    return attributes[alike[0]]
