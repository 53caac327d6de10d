"""What is refused as too large. Each limit is far above any public data set."""

LINE_BYTES = 16 * 2**20
COLUMNS = 100_000
UNPACKED_BYTES = 4 * 2**30
ROWS = 500_000_000
MAGNITUDE = 1e15  # of a rating or count: beyond it, neighbouring whole numbers blur


def unpacked_bytes(packed: int) -> int:
    """How far `packed` bytes may unpack. Ratings shrink some five times; a thousand times is a bomb."""
    return min(UNPACKED_BYTES, max(256 * 2**20, 200 * packed))
