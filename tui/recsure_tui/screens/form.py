"""A dialog with a field for each of some settings."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.events import DescendantFocus
from textual.widgets import Input, Static

from recsure.errors import InputError
from recsure.reporting.text import clean
from recsure.settings import Setting, Settings, shown, spelled
from recsure_tui.screens.dialogs import Dialog, literal
from recsure_tui.tasks import in_words


class Picker(Input):
    """One of a few words: typed, or stepped through with ← and →."""

    BINDINGS = [Binding("left", "step(-1)", show=False), Binding("right", "step(1)", show=False)]
    choices: Sequence[str] = ()

    def action_step(self, by: int) -> None:
        place = self.choices.index(self.value) if self.value in self.choices else -1
        self.value = self.choices[(place + by) % len(self.choices)]
        self.select_all()


class Form[T](Dialog[T]):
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
    def of[S: Settings](
        cls, title: str, settings: S, names: Sequence[str] = (), in_force: Callable[[S], S] = lambda settings: settings
    ) -> Form[Any]:
        """Edits these settings (or all), and answers with the changed copy. `in_force` fills them in, or refuses."""
        fields, values = {name: settings.declared[name] for name in names or settings.declared}, settings.values()
        with suppress(InputError):
            values = in_force(settings).values()

        def accept(filled: dict[str, str]) -> S:
            edited = [name for name in fields if filled.get(name, "") != _typed(values[name])]
            in_force(changed := settings.changed(**{name: filled.get(name) for name in edited}))
            return changed

        return Form(title, fields, values, accept)

    @classmethod
    def asking(cls, title: str, name: str, help: str, value: Any, accept: Callable[[str], T]) -> Form[T]:
        """For one value."""
        return cls(
            title, {name: Setting(None, help, str, "text")}, {name: value}, lambda filled: accept(filled.get(name, ""))
        )

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as box:
            box.border_title, box.border_subtitle = literal(self._title), "enter apply · esc cancel"
            with VerticalScroll(can_focus=False):
                for name, setting in self._fields.items():
                    kind = Picker if _choices(setting) else Input
                    field = kind(_typed(self._values.get(name)), name=name, compact=True)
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
            self._hint(f"✗ {in_words(error)}", is_error=True)

    def _hint(self, text: str, is_error: bool) -> None:
        self.query_one("#hint", Static).set_class(is_error, "error").update(literal(text))


def _typed(value: Any) -> str:
    text = shown(value)
    return {"\t": "tab", " ": "space"}.get(text) or clean(text)


def _choices(setting: Setting) -> Sequence[str]:
    if setting.default is False:
        return "false", "true"
    return (*setting.choices, "") if setting.choices and setting.default is None else setting.choices
