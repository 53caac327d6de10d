"""Draw the pictures in docs/images from the running app."""

import asyncio
import re
import sys
from pathlib import Path

from rich.terminal_theme import MONOKAI

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from driving import running

SCENES = {
    "explore": ["enter"],
    "compare": ["2"],
    "mistakes": ["G", "up", "enter"],
    "reliability": ["escape", "3"],
    "data": ["4"],
}


async def main() -> None:
    async with running("sample:films", (124, 34)) as app:
        app.app.ansi_theme_dark, app.app.ansi_color = MONOKAI, False
        await app.press("down", "down")
        await app.calibrated()
        for name, keys in SCENES.items():
            await app.press(*keys)
            picture = re.sub(r"@font-face \{.*?\}", "", app.app.export_screenshot(simplify=True), flags=re.S)
            (Path(__file__).parent / "images" / f"{name}.svg").write_text(picture, encoding="utf-8")


asyncio.run(main())
