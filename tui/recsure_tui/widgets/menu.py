"""A short list to choose from, whose order is part of its meaning."""

from recsure_tui.widgets.sheet import Column
from recsure_tui.widgets.table import Table


class Menu(Table):
    def __init__(self, title: str, key: str, id: str) -> None:
        super().__init__(title, [Column(key, key)], key, id, [key])

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action not in ("sort", "reverse")
