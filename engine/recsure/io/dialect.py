"""What the first lines of delimited text tell: its separator, its width, and a header that is out of line."""

import csv
import re
from collections import Counter

from recsure.data.options import SEPARATOR_NAMES
from recsure.io import limits
from recsure.io.cells import is_number
from recsure.io.names import is_header, role_of

type Rows = list[list[str]]

csv.field_size_limit(max(csv.field_size_limit(), 2 * limits.LINE_BYTES))


def split_lines(lines: list[str], separator: str) -> Rows:
    """The cells of each row. A quoted cell may span lines, unless that leaves fewer rows of the usual width."""
    if len(separator) > 1:
        return [line.split(separator) for line in lines]
    lines = [line.replace("\t", " ").strip() for line in lines] if separator == " " else lines
    rows = list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
    if len(rows) == len(lines):
        return rows
    line_by_line = [next(csv.reader([line], delimiter=separator, skipinitialspace=True), []) for line in lines]
    return max(rows, line_by_line, key=lambda each: usual_width(each)[1])


def usual_width(rows: Rows) -> tuple[int, int]:
    """The width of a header, or else the commonest; and how many rows have it."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    header = next(filter(is_header, rows), None)
    width = len(header) if header else max(widths, key=lambda each: (widths[each], each), default=1)
    return width, widths[width]


def find_separator(lines: list[str], needed: int) -> str:
    """The one that reveals a header or else, in order of preference, cuts most lines into `needed` columns."""
    cut = {separator: split_lines(lines, separator) for separator in SEPARATOR_NAMES.values()}
    cut |= {separator: rows[1:] for separator, rows in cut.items() if has_row_names(lines, rows, separator)}
    shapes = {separator: usual_width(rows) for separator, rows in cut.items()}
    most = max(count for _, count in shapes.values())

    def merit(separator: str) -> tuple[bool, bool, int]:
        width, count = shapes[separator]
        return count > most / 2, any(map(is_header, cut[separator])) and separator != " ", min(width, needed)

    best = max(cut, key=merit) if most else ","
    if best in "\t " and merit("\t")[0]:
        return " " if _mixes_spaces_and_tabs(cut[" "], shapes[" "], shapes["\t"]) else "\t"
    return best


def _mixes_spaces_and_tabs(rows: Rows, by_blanks: tuple[int, int], by_tabs: tuple[int, int]) -> bool:
    """Whether spaces separate cells too, and do not merely stand inside them, as in "Toy Story"."""
    (width, count), (tab_width, tab_count) = by_blanks, by_tabs
    if width < tab_width or count < max(tab_count, 0.9 * len(rows)):
        return False
    reveals_rating = (tab_width, width) in ((2, 3), (2, 4)) and is_number(rows[-1][-1])
    is_all_numbers = all(is_number(cell) for row in rows[1:] or rows for cell in row)
    return count > tab_count or (width > tab_width and (is_all_numbers or reveals_rating))


def has_row_names(lines: list[str], rows: Rows, separator: str) -> bool:
    """Whether each row starts with a name that the header does not cover, as R's `write.table` has it."""
    if len(rows) < 3 or len(rows[0]) < 2 or any(map(is_number, rows[0])):
        return False
    if any(len(row) != len(rows[0]) + 1 for row in rows[1:]) or not any(row[-1].strip() for row in rows[1:]):
        return False
    names = [row[0] for row in rows[1:]]
    if lines[0].startswith('"') and lines[1].startswith('"'):
        return len(set(names)) == len(names)
    is_numbered = all(map(str.isdecimal, names)) and len(set(names)) == len(names)
    return is_numbered and is_header(rows[0]) and (separator != "," or len(rows) > 20)  # 3,5 may be one number


def header_in_comments(comments: list[str], rows: Rows, separator: str) -> str | None:
    """The header line that one of the comments spells out, as NumPy's `savetxt` writes it."""
    if not comments or any(map(is_header, rows)):
        return None
    width = usual_width(rows)[0]
    for comment in reversed(comments):
        text = re.sub(r"^[#%]+ *((?i:columns|fields|format): *)?", "", comment)
        cells, words = split_lines([text or " "], separator)[0], re.findall(r"[^\s,;|]+", text)
        if separator != " " and len(cells) == width and is_header(cells):
            return text
        if len(words) == width and is_header(words) and all(map(role_of, words[:3])):  # and so it is no sentence
            return separator.join(words)
    return None
