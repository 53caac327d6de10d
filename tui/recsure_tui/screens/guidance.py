"""What tells users where they are and what they can do: the tabs, the line of keys, and the help."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from textual.binding import Binding

from recsure.reporting.text import counted
from recsure_tui.screens.dialogs import Reading
from recsure_tui.session import Session
from recsure_tui.widgets.bar import Bar
from recsure_tui.widgets.panel import ACCENT, FAINT, Line
from recsure_tui.widgets.sheet import Column

TABS = ("Explore", "Compare", "Reliability", "Data")
MOVING = (
    "↑ ↓ or j k: move. PgUp, PgDn, g, G: further. Tab: the next panel. Enter: follow a row. Esc: go back or cancel. "
    "1–4: the screens. Ctrl+P: every action, and the themes."
)


class Key(NamedTuple):
    """An action that has words, with its key as shown and the node that runs it."""

    shown: str
    binding: Binding
    node: Any


def show_tabs(bar: Bar, width: int, current: str, session: Session) -> None:
    tabs = {f" {number} {name} ": name for number, name in enumerate(TABS, 1)}
    about = [session.name]
    if session.ratings is not None and width >= 110:
        about.append(counted(len(session.ratings.users), "user"))
    about.append(f"{session.knn_in_force.similarity} k={session.knn.k}")
    left = [(" recsure " * (width >= 90), "bold"), *((text, "reverse" * (n == current)) for text, n in tabs.items())]
    right = " · ".join(about)[-max(width - 60, 33) :] if width >= 80 else ""
    bar.show(left, [(f"{right} ", FAINT)], {text: f"app.page('{name}')" for text, name in tabs.items()})


def show_keys(bar: Bar, width: int, keys: Sequence[Key]) -> None:
    """As many as fit, the important ones first; help and quit always."""

    def spans(words: list[tuple[str, str]]) -> Line:
        return [span for key, word in words for span in ((f" {key}", f"bold {ACCENT}"), (f" {word} ", ""))]

    last = [("?", "help"), ("q", "quit")]
    words = [(key.shown, key.binding.description) for key in sorted(keys, key=lambda key: not key.binding.show)]
    words = [each for each in words if each not in last and not each[0].isdigit()]
    while words and sum(len(key) + len(word) + 3 for key, word in words + last) > width:
        words.pop()
    actions = {f" {key.binding.description} ": f"app.simulate_key({key.binding.key!r})" for key in keys}
    bar.show(spans(words), spans(last), actions)


def help_page(tab: str, about: str, keys: Sequence[Key], columns: Iterable[Column]) -> Reading:
    meanings = {column.label: column.help for column in columns if column.help}
    sections = {
        "Keys": [MOVING, *(f"{key.shown}: {key.binding.tooltip}" for key in keys if not key.shown.isdigit())],
        "Columns": [f"{label}: {help}" for label, help in meanings.items()],
    }
    parts: list[Any] = [part for name, lines in sections.items() for part in ("", (name, f"bold {ACCENT}"), *lines)]
    return Reading(f"Help: {tab}", about, *parts)
