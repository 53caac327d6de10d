"""The usual spellings of column names."""

import re
from collections.abc import Sequence
from functools import lru_cache

_PERSON = "(users?|reviewer|customer|cust|person|member|rater|respondent|participant|account|client|visitor|profile)"
_THING = "(items?|movie|film|book|product|artist|track|song|anime|game|business|recipe|joke|article|video|app|place)"
_ID = "(id|idx|no|nr|number|key)"

# For each role, patterns from the surest to the least sure. They match a name's letters and digits, in lower case.
SPELLINGS = {
    "user": (f"{_PERSON}{_ID}?|id{_PERSON}|uid", f"{_PERSON}name"),
    "item": (f"{_THING}{_ID}|id{_THING}|items?|iid|isbn(10|13)?|asin|sku", f"{_THING}|parentasin"),
    "rating": (
        f"({_THING}|user|review|star|overall|your|my)?(ratings?|score|stars|overall)(value|given)?",
        "weight|plays|playcounts?|counts?|listens|listencount|rate|grade|value",
    ),
    "time": (
        "(unix|review|rating|rated)*(timestamp|epoch)(ms|s)?|unix(review)?time|ts",
        "(review|rating)?(date|time)+(rated)?|(created|rated)(at|on)",
    ),
    "title": (f"{_THING}?title|{_THING}name", "name"),
    "rank": ("rank|position",),
}


def simplified(name: str) -> str:
    """`User-ID`, `userId` and RecBole's `user_id:token` are all `userid`, and `Rating (1-5)` is `rating`."""
    return re.sub(r":(token|float)(_seq)?$|\(.*\)$|[\W_]", "", name.strip().lower())


@lru_cache(maxsize=4096)
def role_of(name: str) -> tuple[str, int] | None:
    """The role that a name suggests, and how much doubt there is."""
    simple = simplified(name)
    for role, patterns in SPELLINGS.items():
        for doubt, pattern in enumerate(patterns):
            if re.fullmatch(pattern, simple):
                return role, doubt
    return None


def named(header: Sequence[str], role: str) -> list[int]:
    """The columns whose names suggest the role most surely."""
    doubts = {column: found[1] for column, name in enumerate(header) if (found := role_of(name)) and found[0] == role}
    return [column for column, doubt in doubts.items() if doubt == min(doubts.values())]


def is_header(row: Sequence[str]) -> bool:
    """Whether the row names two roles. In a titles file, a plain `id` names the item."""
    names = [name for name in row[:50] if len(name) < 40 and not name.isdigit()]
    roles = {found[0] for name in names if (found := role_of(name))}
    return len(roles) + any(simplified(name) == "id" for name in names) >= 2
