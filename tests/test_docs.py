"""The examples in the docs run, in the order given, and their links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest

pytestmark = pytest.mark.usefixtures("quick_judge")

ROOT = Path(__file__).parents[1]
PAGES = {path.name: path for path in (ROOT / "README.md", *ROOT.glob("docs/*.md"))}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", PAGES[page].read_text(encoding="utf-8"), re.S)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")])
def test_python_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec("\n".join(blocks(page, "python")), names)
    assert len(names["ratings"])


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "sh")])
def test_shell_examples(page, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for line in "".join(blocks(page, "sh")).splitlines():
        program, *arguments = shlex.split(line, comments=True)
        result = cli("", *arguments)
        assert (program, result.status) == ("recsure", 0), f"{line}: {result.err}"


@pytest.mark.parametrize("page", PAGES)
def test_links(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]+)#?([^)]*)\)", PAGES[page].read_text(encoding="utf-8")):
        headings = re.findall(r"(?m)^#+ (.*)", (PAGES[page].parent / target).read_text(encoding="utf-8"))
        assert not anchor or anchor in [heading.lower().replace(" ", "-") for heading in headings]
