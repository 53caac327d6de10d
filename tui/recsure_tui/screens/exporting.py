"""Saving a table, or a picture of the screen."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from textual.screen import Screen
lazy from pandas import DataFrame

from recsure.errors import InputError
from recsure.reporting import files, formats
from recsure.reporting.text import clean
from recsure_tui.screens.dialogs import Choice
from recsure_tui.screens.form import Form
from recsure_tui.session import Session
from recsure_tui.tasks import Tasks, in_words
from recsure_tui.widgets.table import Table

type Rows = Callable[[], DataFrame]  # called in a worker

ENDINGS = [*formats.ENDINGS, ".svg"]


class Export(NamedTuple):
    title: str
    name: str  # of the file, unless the user types another
    rows: Rows | None
    then: Callable[[Path], None] = lambda path: None

    @classmethod
    def of(cls, table: Table | None) -> Export:
        if table is None or (sheet := table.sheet) is None:
            return cls("the screen", "screen", None)
        return cls(table.title, table.id or "table", lambda: sheet.frame.filter(regex="^[^_]"))


def ask_to_export(
    screen: Screen[Any], session: Session, tasks: Tasks, subject: Export | Table | None, report: Rows | None = None
) -> None:
    """`report` makes what the screen's command would write. It is saved as a web page, or if there is no table."""
    export = subject if isinstance(subject, Export) else Export.of(subject)
    app, rows = screen.app, export.rows or report
    picture = app.export_screenshot(title="recsure")  # before a dialog covers it

    def checked(name: str) -> Path:
        path = Path(name).expanduser()
        if path.suffix.lower() not in ENDINGS:
            raise InputError(f"the name must end in one of {formats.USUAL_ENDINGS}, .svg")
        if rows is None and path.suffix.lower() != ".svg":
            raise InputError("there are no rows to save; .svg saves the screen")
        files.check_target(path, session.input_files())
        return path

    def write(path: Path) -> Path:
        if rows is None or path.suffix.lower() == ".svg":
            with files.replacing(path) as out:
                out.write(picture)
        else:
            files.report(report() if report and formats.choose(path) == "html" else rows(), path)
        return path

    def save(path: Path | None) -> None:
        if path:
            tasks.start(f"export {path}", partial(write, path), saved, lambda error: say(in_words(error)))

    def saved(path: Path) -> None:
        say(f"Saved {path}")
        export.then(path)

    def say(message: str) -> None:
        app.notify(clean(message), markup=False)

    def confirm(path: Path | None) -> None:
        if path and path.exists():
            app.push_screen(
                Choice[Path | None]("Overwrite?", f"{path} exists already.", {"Keep it": None, "Overwrite it": path}),
                save,
            )
        else:
            save(path)

    help = f"End the name in {formats.USUAL_ENDINGS} for the table's rows, or in .svg for a picture of the screen."
    name = export.name + (".csv" if rows else ".svg")
    app.push_screen(Form.asking(f"Export {export.title}", "file", help, name, checked), confirm)
