"""Saving a table, or a picture of the screen."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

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

type Report = Callable[[], DataFrame]

ENDINGS = [*formats.ENDINGS, ".svg"]


def ask_to_export(
    screen: Screen[Any], session: Session, tasks: Tasks, table: Table | None, report: Report | None = None
) -> None:
    """`report` makes what the screen's command would write. It is saved as a web page, or if there is no table."""
    app, sheet = screen.app, table.sheet if table else None
    picture = app.export_screenshot(title="recsure")  # before a dialog covers it

    def checked(name: str) -> Path:
        path = Path(name).expanduser()
        if path.suffix.lower() not in ENDINGS:
            raise InputError(f"the name must end in one of {formats.USUAL_ENDINGS}, .svg")
        if sheet is None and not report and path.suffix.lower() != ".svg":
            raise InputError("this table has no rows yet; .svg saves the screen")
        files.check_target(path, session.input_files())
        return path

    def write(path: Path) -> Path:
        ending = path.suffix.lower()
        if report and ending != ".svg" and (sheet is None or formats.choose(path) == "html"):
            files.report(report(), path)
        elif sheet is None or ending == ".svg":
            with files.replacing(path) as out:
                out.write(picture)
        else:
            files.report(sheet.frame[[name for name in sheet.frame if not name.startswith("_")]], path)
        return path

    def save(path: Path | None) -> None:
        if path:
            tasks.start(
                f"export {path}",
                partial(write, path),
                lambda path: say(f"Saved {path}"),
                lambda error: say(in_words(error)),
            )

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
    title, name = (f"Export {table.title}", f"{table.id}.csv") if table else ("Export", "screen.svg")
    app.push_screen(Form.asking(title, "file", help, name, checked), confirm)
