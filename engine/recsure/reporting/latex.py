"""A table for a paper, with the rules of booktabs."""

import re
from collections.abc import Iterable, Iterator

from recsure.reporting.document import Cell, Document, Heading

ROWS_ON_A_PAGE = 40  # a longer table runs over pages, and cannot float

_SPELLINGS = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {character: "{" + character + "}" for character in "[]*"}  # the end of a row would take these for its own
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        '"': r"\texttt{\char34}",
        "γ": r"$\gamma$",
        "−": "$-$",
        "≥": r"$\geq$",
        "≤": r"$\leq$",
        "\ufffd": "?",
    }
)
_LIGATURE = re.compile(r"([-',])(?=\1)")


def escaped(text: str) -> str:
    return _LIGATURE.sub(r"\1{}", text.translate(_SPELLINGS))


def latex_lines(document: Document) -> Iterator[str]:
    headings = document.headings
    layout = "".join(map(_alignment, headings))
    head = "\\toprule\n" + _row(escaped(heading.about.label) for heading in headings) + "\\midrule\n"
    protocols = [f"Protocol: {protocol}." for protocol in document.distinct("protocol")]
    remarks = escaped(" ".join(filter(None, [document.key, *protocols, *document.notes])))
    caption = f"\\caption{{{remarks}}}" if remarks else ""
    rows = (
        _row(_cell(cell, heading.is_number) for cell, heading in zip(row, headings, strict=True))
        for row in document.rows()
    )
    if len(document.table) <= ROWS_ON_A_PAGE:
        yield "% Needs \\usepackage{booktabs}\n\\begin{table}\n\\centering\n" + (caption and f"{caption}\n")
        yield f"\\begin{{tabular}}{{{layout}}}\n{head}"
        yield from rows
        yield "\\bottomrule\n\\end{tabular}\n\\end{table}\n"
    else:
        yield f"% Needs \\usepackage{{booktabs,longtable}}\n\\begin{{longtable}}{{{layout}}}\n"
        yield (caption and _row([caption])) + f"{head}\\endfirsthead\n{head}\\endhead\n\\bottomrule\n\\endfoot\n"
        yield from rows
        yield "\\end{longtable}\n"


def _alignment(heading: Heading) -> str:
    """Titles and sentences wrap, which a SPEC cannot."""
    wraps = heading.is_long and heading.name != "recommender"
    return "r" if heading.is_number else r"p{0.3\linewidth}" if wraps else "l"


def _row(cells: Iterable[str]) -> str:
    return " & ".join(cells) + " \\\\\n"


def _cell(cell: Cell, is_number: bool) -> str:
    text = escaped(re.sub("^-", "−", cell.text) if is_number else cell.text)
    return (f"\\textbf{{{text}}}" if cell.is_best else text) + r"\rlap{$^{*}$}" * cell.is_significant
