"""Small dialogs: a choice, and a page of text."""

from collections.abc import Callable, Mapping
from typing import Any

from textual.app import App, ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import OptionList, Static

from recsure.reporting.text import clean, counted
from recsure_tui.session import Session
from recsure_tui.widgets.prose import Prose


def literal(text: str) -> Content:
    """Never markup, and never a control character but the line break."""
    return Content("\n".join(map(clean, text.split("\n"))))


class Dialog[T](ModalScreen[T | None]):
    BINDINGS = [Binding("escape", "close", "cancel")]

    def action_close(self) -> None:
        self.answer(None)

    def answer(self, result: T | None) -> None:
        if self.is_active:  # a second key may be on its way
            self.dismiss(result)


class Choice[T](Dialog[T]):
    def __init__(self, title: str, text: str, choices: Mapping[str, T], preview: str = "") -> None:
        super().__init__()
        self._title, self._text, self._choices, self._preview = title, text, choices, preview

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as box:
            box.border_title, box.border_subtitle = literal(self._title), "enter choose · esc cancel"
            for text, id in ((self._text, "question"), (self._preview, "preview")):
                if text:
                    yield Static(literal(text), id=id)
            yield OptionList(*map(literal, self._choices), compact=True)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.answer(list(self._choices.values())[event.option_index])


class Reading(Dialog[None]):
    BINDINGS = [Binding("q,question_mark,enter", "close", show=False)]

    def __init__(self, title: str, *paragraphs: str | tuple[str, str]) -> None:
        super().__init__()
        self._prose = Prose(f"{title} · esc closes")
        self._prose.show(*paragraphs)

    def compose(self) -> ComposeResult:
        yield self._prose


def unless_guest_objects(app: App[Any], session: Session, then: Callable[[], None], is_replaced: bool = False) -> None:
    """Ask before `then` drops ratings that no file holds. Asking to quit a second time is an answer."""
    is_safe = session.saved_guest or (session.is_guest_kept and not is_replaced)
    if is_safe or not session.guest or app.screen.id == "drop-guest":
        then()
        return
    question = f"{counted(len(session.guest), 'rating')} would be lost. To keep them, press e on the guest's ratings."
    dialog = Choice("Drop the guest?", question, {"Go back": False, "Drop them": True})
    dialog.id = "drop-guest"
    app.push_screen(dialog, lambda drop: then() if drop else None)
