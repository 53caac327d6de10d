"""What is refused as too large. Each limit is far above any public data set."""

from recsure.errors import InputError

LINE_BYTES = 16 * 2**20
COLUMNS = 100_000
UNPACKED_BYTES = 4 * 2**30
ROWS = 500_000_000


def unpacked_bytes(packed: int) -> int:
    """How far `packed` bytes may unpack. Ratings shrink some five times; a thousand times is a bomb."""
    return min(UNPACKED_BYTES, max(256 * 2**20, 200 * packed))


def check_shape(name: str, columns: int, rows: int = 0) -> None:
    for count, limit, noun in ((columns, COLUMNS, "columns"), (rows, ROWS, "rows")):
        if count > limit:
            raise InputError(f"{name} has {count:,} {noun}, and the limit is {limit:,}")


def check_lines(name: str, data: bytes) -> None:
    """Refuse a line that is too long. Each step jumps to the last line break within the limit."""
    start = 0
    while (end := start + LINE_BYTES + 1) <= len(data):
        if not (following := data.rfind(b"\n", start, end) + 1 or data.rfind(b"\r", start, end) + 1):
            line = 1 + (data.count(b"\n", 0, start + 1) or data.count(b"\r", 0, start))
            raise InputError(f"{name}, line {line} is longer than the limit of {LINE_BYTES >> 20} MiB")
        start = following
