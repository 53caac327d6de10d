"""Small dialogs: a form made from settings, a choice, and a page of text."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from textual.app import App, ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.content import Content
from textual.events import DescendantFocus
from textual.screen import ModalScreen
from textual.widgets import Input, OptionList, Static

from recsure.errors import InputError
from recsure.settings import Setting, Settings, shown, spelled
from recsure_tui.session import Session
from recsure_tui.text import clean, counted
from recsure_tui.widgets.prose import Prose

T = TypeVar("T")


def literal(text: str) -> Content:
    """Never markup, and never a control character but the line break."""
    return Content("\n".join(map(clean, text.split("\n"))))


class Dialog(ModalScreen[T | None]):
    BINDINGS = [Binding("escape", "close", "cancel")]

    def action_close(self) -> None:
        self.answer(None)

    def answer(self, result: T | None) -> None:
        if self.is_active:  # a second key may be on its way
            self.dismiss(result)


class Picker(Input):
    """One of a few words: typed, or stepped through with ← and →."""

    BINDINGS = [Binding("left", "step(-1)", show=False), Binding("right", "step(1)", show=False)]
    choices: Sequence[str] = ()

    def action_step(self, by: int) -> None:
        place = self.choices.index(self.value) if self.value in self.choices else -1
        self.value = self.choices[(place + by) % len(self.choices)]
        self.select_all()


class Form(Dialog[T]):
    """A field per setting. `accept` turns the filled fields into the result, or raises InputError to keep it open."""

    BINDINGS = [Binding("down", "app.focus_next", show=False), Binding("up", "app.focus_previous", show=False)]

    def __init__(
        self,
        title: str,
        fields: Mapping[str, Setting],
        values: Mapping[str, Any],
        accept: Callable[[dict[str, str]], T],
    ) -> None:
        super().__init__()
        self._title, self._fields, self._values, self._accept = title, fields, values, accept

    @classmethod
    def of(cls, title: str, settings: Settings, names: Sequence[str] = ()) -> "Form[Any]":
        """Edits these settings (or all), and answers with the changed copy."""
        fields = {name: settings.declared()[name] for name in names or settings.declared()}
        kept = {name: value for name, value in settings.values().items() if name not in fields}
        return Form(title, fields, settings.values(), lambda filled: settings.of(**kept, **filled))

    @classmethod
    def asking(cls, title: str, name: str, help: str, value: Any, accept: Callable[[str], T]) -> "Form[T]":
        """For one value."""
        return cls(
            title, {name: Setting(None, help, str, "text")}, {name: value}, lambda filled: accept(filled.get(name, ""))
        )

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as box:
            box.border_title, box.border_subtitle = literal(self._title), "enter apply · esc cancel"
            with VerticalScroll(can_focus=False):
                for name, setting in self._fields.items():
                    value = shown(self._values.get(name)).replace("\t", "tab")
                    field = (Picker if _choices(setting) else Input)(
                        "space" if value == " " else clean(value), name=name, compact=True
                    )
                    field.cursor_blink = False  # a blink would be sent over SSH for ever
                    if isinstance(field, Picker):
                        field.choices = _choices(setting)
                    yield Horizontal(Static(literal(spelled(name))), field, classes="field")
            yield Static(id="hint")

    def on_descendant_focus(self, event: DescendantFocus) -> None:
        setting = self._fields[event.widget.name or ""]
        choices = f" ← → {', '.join(filter(None, _choices(setting)))}" if _choices(setting) else ""
        self._hint(setting.help + choices, is_error=False)

    def on_input_submitted(self) -> None:
        try:
            self.answer(self._accept({f.name or "": f.value.strip() for f in self.query(Input) if f.value.strip()}))
        except InputError as error:
            self._hint(f"✗ {error}", is_error=True)

    def _hint(self, text: str, is_error: bool) -> None:
        self.query_one("#hint", Static).set_class(is_error, "error").update(literal(text))


def _choices(setting: Setting) -> Sequence[str]:
    if setting.default is False:
        return "false", "true"
    return (*setting.choices, "") if setting.choices and setting.default is None else setting.choices


class Choice(Dialog[T]):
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


def unless_guest_objects(app: App[Any], session: Session, then: Callable[[], None]) -> None:
    """Ask before `then` drops the guest's ratings. Asking to quit a second time is an answer."""
    if not session.guest or app.screen.id == "drop-guest":
        then()
        return
    question = f"{counted(len(session.guest), 'rating')} would be lost. To keep them, press e on 'Rated by the guest'."
    dialog = Choice("Drop the guest?", question, {"Go back": False, "Drop them": True})
    dialog.id = "drop-guest"
    app.push_screen(dialog, lambda drop: then() if drop else None)
