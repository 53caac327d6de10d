"""The usual spellings of column names, and the roles that they suggest."""

import re
from collections.abc import Sequence
from functools import lru_cache

_PERSON = "(users?|reviewer|customer|cust|person|member|rater|respondent|participant|account|client|visitor|profile)"
_OTHER_PERSON = "(student|learner|player|buyer|shopper|guest|reader|listener|viewer|voter|subscriber|critic)"
_THING = "(items?|movie|film|book|product|artist|track|song|anime|game|business|recipe|joke|article|video|app|place)"
_OTHER_THING = "(course|restaurant|hotel|show|series|beer|wine|album|content|news|listing|venue|poi|prod)"
_ID = "(id|idx|no|nr|number|key|uuid)"
_GRADE = "(ratings?|score|stars|overall)"
_RECORD = "(row|record|rating|review|entry|line|event|interaction)"

# For each role, patterns from the surest to the least sure. They match a name's letters and digits, in lower case.
# The first match decides. The roles from "event" on name what must not be taken for a rating, or for an id.
SPELLINGS = {
    "user": (f"{_PERSON}{_ID}?|id{_PERSON}|uid", f"{_PERSON}name", f"{_OTHER_PERSON}{_ID}"),
    "item": (
        f"{_THING}{_ID}|id{_THING}|items?|iid|isbn(10|13)?|asin|sku|stockcode",
        f"{_THING}|parentasin",
        _OTHER_THING + _ID,
    ),
    "rating": (
        f"({_THING}|user|review|star|your|my)?{_GRADE}(value|given)?",
        f"weight|rate|grade|value|(?!.*(avg|average|mean|num|total|count|imdb)).+{_GRADE}",
    ),
    "time": (
        "(unix|review|rating|rated|event)*(timestamp|epoch)(ms|s)?|unix(review)?time|ts",
        "(review|rating|event)?(date|time)+(rated)?|(created|rated)(at|on)",
    ),
    "title": (f"{_THING}?title|{_THING}name", "name"),
    "event": ("(event|action|behaviou?r|activity)(type|name)?|(interaction|feedback)type",),
    "rank": ("rank|position",),
    "count": (
        "(n|num|total)?(plays|listens|views|clicks|purchases|visits|units|orders)|.*(?<!ac)(?<!dis)counts?"
        "|.*(quantity|qty|hours|minutes|seconds|duration|playtime|watchtime|frequency).*",
    ),
    "row": (f"|id|pk|no|nr|index|idx|level0|unnamed0\\d*|indexlevel\\d|{_RECORD}({_ID}|num)|row",),
    "other": (
        ".*(price|amount|cost|revenue|discount|total|avg|average|mean|year|zip|helpful).*|(user|customer)?age|votes"
        f"|(session|order|transaction|invoice|category|genre|store|shop|seller|device|country|city){_ID}?"
        "|genres|categories|brand|colou?r|browser|platform|os|source|channel|language|region|state|description|url"
        "|gender|sex|comments?|review(text)?|text|tags?|month|day|hour|week(day)?|lat(itude)?|lo?ng|lon(gitude)?",
    ),
}
_ROLE_OF_GROUP = {f"{role}{doubt}": (role, doubt) for role, each in SPELLINGS.items() for doubt in range(len(each))}
_ANY_SPELLING = re.compile(
    "|".join(f"(?P<{group}>{SPELLINGS[role][doubt]})" for group, (role, doubt) in _ROLE_OF_GROUP.items())
)
_DECORATION = re.compile(r":(token|float)(_seq)?$|\(.*\)$|[\W_]")
LONGEST_NAME = 40


def simplified(name: str) -> str:
    """`User-ID`, `userId` and RecBole's `user_id:token` are all `userid`, and `Rating (1-5)` is `rating`."""
    return _DECORATION.sub("", name.strip().lower())


@lru_cache(2**12)  # a cell is looked at for each separator and each step
def _spelling(name: str) -> tuple[str, int] | None:
    """The role that a name suggests, and how much doubt there is."""
    simple = simplified(name[: 10 * LONGEST_NAME])
    match = None if len(simple) > LONGEST_NAME or simple.isdigit() else _ANY_SPELLING.fullmatch(simple)
    return _ROLE_OF_GROUP[match.lastgroup] if match and match.lastgroup else None


def role_of(name: str) -> str | None:
    """The role that a name suggests: a key of SPELLINGS, or None."""
    return found[0] if (found := _spelling(name)) else None


def named(header: Sequence[str], role: str) -> list[int]:
    """The columns whose names suggest the role most surely."""
    doubts = {column: found[1] for column, name in enumerate(header) if (found := _spelling(name)) and found[0] == role}
    least = min(doubts.values(), default=0)
    return [column for column, doubt in doubts.items() if doubt == least]


def is_id_name(name: str) -> bool:
    """Whether the name is one such as `course_id`, `CourseID` or `id_curso`."""
    return re.search(r"(?i:[\W_](id|uuid|key)|^id[\W_].+)$|[a-z]I[Dd]$", name.partition(":")[0].strip()) is not None


def is_header(row: Sequence[str]) -> bool:
    """Whether the row names two roles. In a titles file, a plain `id` names the item."""
    names = [name for name in row[:50] if len(name) < LONGEST_NAME and not name.isdigit()]
    if len(names) < 2:
        return False
    roles = set(map(role_of, names)) - {None, "event", "row", "other"}
    is_rated = "rating" in roles or "count" in roles
    sure = len(roles - {"rating", "count"}) + any(simplified(name) == "id" for name in names)
    return sure + is_rated >= 2
