"""Asking what the words of an event log mean."""

from collections.abc import Mapping
from typing import Any

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.content import Content
from textual.widgets import OptionList, Static

from recsure.reporting.text import clean, fit
from recsure_tui.screens.dialogs import Dialog, literal

MARKS = {"": "[ ]", "likes": "[+] like", "dislikes": "[-] dislike"}
QUESTION = (
    "Tick the events that show a liking with +, and those that show a dislike with -. The others count as neither. "
    "With no ticks, every event counts as a click."
)


class Meanings(Dialog[dict[str, Any]]):
    """Answers with reading options, or with none if the user would rather set them all."""

    BINDINGS = [
        Binding("plus", "tick('likes')", show=False),
        Binding("minus", "tick('dislikes')", show=False),
        Binding("space", "tick", show=False),
        Binding("o", "options", show=False),
    ]

    def __init__(self, words: Mapping[str, int]) -> None:
        super().__init__()
        self._counts, self._meanings = words, dict.fromkeys(words, "")
        self._list = OptionList(*map(self._line, words), compact=True)

    def _line(self, word: str) -> Content:
        return literal(f"{MARKS[self._meanings[word]]:12}{fit(clean(word), 36)} {self._counts[word]:>13,}")

    def compose(self) -> ComposeResult:
        box = Vertical(Static(QUESTION, id="question"), self._list, classes="dialog")
        box.border_title = "What do these events mean?"
        box.border_subtitle = "+ - or space tick · enter open · o other options · esc cancel"
        yield box

    def action_tick(self, meaning: str | None = None) -> None:
        """Space steps through the meanings, and a second tick clears the first."""
        place, order = self._list.highlighted or 0, list(MARKS)
        word = list(self._meanings)[place]
        before = self._meanings[word]
        self._meanings[word] = order[order.index(before) - 2] if meaning is None else meaning * (meaning != before)
        self._list.replace_option_prompt_at_index(place, self._line(word))

    def action_options(self) -> None:
        self.answer({})

    def on_option_list_option_selected(self) -> None:
        meanings = self._meanings
        ticked = {
            name: tuple(word for word in meanings if meanings[word] == name) for name in meanings.values() if name
        }
        self.answer(ticked or {"clicks": True})
