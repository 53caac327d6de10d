"""Run by `make wheel`: the installed command and app work on the bundled data."""

import asyncio
import subprocess
import sys
from pathlib import Path

from driving import running


async def main():
    async with running("sample:films") as app:
        assert "Recommended for 1" in app.text
        assert "Held out: knn has MAE" in app.text


command = [Path(sys.executable).with_name("recsure"), "recommend", "sample:paper", "--user=u1", "-k3", "--preset=paper"]
assert "3.750" in subprocess.check_output(command, text=True)
asyncio.run(main())
print("The wheel works.")
