"""Draw the pictures in docs/images from the running app."""

import asyncio
import re
import sys
from pathlib import Path

from rich.terminal_theme import DIMMED_MONOKAI

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from driving import running

SCENES = {
    "explore": ["enter"],
    "item": ["enter"],
    "versus": ["escape", "v", "enter"],
    "guest": ["v", "t", "5", "1", "4", "down", "2", "5"],
    "compare": ["t", "2"],
    "segments": ["w"],
    "mistakes": ["escape", "G", "up", "enter"],
    "reliability": ["escape", "3", "r"],
    "data": ["4"],
}


async def main() -> None:
    async with running("sample:films", (124, 34), use_cache=False) as app:
        app.app.ansi_theme_dark, app.app.ansi_color = DIMMED_MONOKAI, False
        await app.press("down", "down")
        await app.calibrated()
        for name, keys in SCENES.items():
            await app.press(*keys)
            picture = re.sub(r"@font-face \{.*?\}", "", app.app.export_screenshot(simplify=True), flags=re.S)
            picture = picture.replace("<svg ", '<svg xml:space="preserve" ', 1)  # or some viewers shift the columns
            (Path(__file__).parent / "images" / f"{name}.svg").write_text(picture, encoding="utf-8")


asyncio.run(main())
