"""Values as terminal text. Every string from data passes through `clean`."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from rich.cells import cell_len, set_cell_size

# Control characters, line breaks, direction overrides and lone surrogates.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def clean(text: str) -> str:
    return _UNSAFE.sub(lambda match: " " if match[0] in "\t\r\n" else "\ufffd", text)


def is_missing(value: Any) -> bool:
    return value is None or value != value


def plain(value: Any) -> str:
    if is_missing(value):
        return ""
    return f"{value:g}" if isinstance(value, float) else clean(str(value))


def formatted(spec: str) -> Callable[[Any], str]:
    return lambda value: "" if is_missing(value) else format(value, spec)


two, three, percent, count = formatted(".2f"), formatted(".3f"), formatted(".1%"), formatted(",.0f")


def chance(value: Any, decimals: int = 0) -> str:
    """A percentage that is never rounded to a certainty."""
    shown, least = formatted(f".{decimals}%"), 10.0 ** -(decimals + 2)
    return {shown(0): f"<{shown(least)}", shown(1): f">{shown(1 - least)}"}.get(text := shown(value), text)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def in_a_row(words: Sequence[str]) -> str:
    """a, b and c."""
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def losing_to_averages(errors: Iterable[tuple[str, float, float]]) -> list[str]:
    """A sentence on the models whose MAE is above the baseline's, given each one's name and both, if there are any."""
    losers = [
        f"{name} (MAE {own:.4g} against {baseline:.4g})" for name, own, baseline in errors if own > baseline * 1.001
    ]
    return [f"Worse at predicting ratings than user and item averages: {in_a_row(losers)}."] if losers else []


def fit(text: str, width: int, right: bool = False) -> str:
    """Padded or cut to `width` terminal cells."""
    room = width - cell_len(text)
    if room < 0:
        return set_cell_size(text, width - 1) + "…" if width > 0 else ""
    return " " * room + text if right else text + " " * room


def bar(share: float, width: int) -> str:
    """A bar in eighths of a cell."""
    whole, part = divmod(0 if is_missing(share) else round(min(max(share, 0), 1) * width * 8), 8)
    return ("█" * whole + " ▏▎▍▌▋▊▉"[part]).ljust(width)[:width]


def spark(share: float) -> str:
    return "▁▂▃▄▅▆▇█"[round(7 * share)] if share else "·"


def fact_text(value: Any) -> str:
    if isinstance(value, int):
        return f"{value:,}"
    return f"{value:.4g}" if isinstance(value, float) and value % 1 else plain(value)
