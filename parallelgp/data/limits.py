"""How large a table may be. docs/data.md lists these."""

from parallelgp.errors import InputError

MAX_COLUMNS = 200_000
MAX_CLASSES = 1_000
MAX_CATEGORIES = 500_000  # over all text columns
COUNTED_CATEGORIES = 100_000  # a column with more is judged by a sample of its rows
CATEGORIES_PER_COLUMN = 100  # the rarer ones get no feature
MAX_ABSENT_CELLS = 250_000_000  # the zeros that a sparse file leaves out, which all take memory
MAX_EMPTY_SHEET_CELLS = 20_000_000
MAX_PIXELS = 10**10  # in a scene
MAX_BLOCK_BYTES = 1 << 30  # of a scene's strip or tile, which is unpacked whole
MAX_COMPRESSION = 200  # unpacked size over packed size, once past FREELY_UNPACKED bytes
FREELY_UNPACKED = 1 << 28


def check_limit(owner: str, count: int, things: str, limit: int) -> None:
    if count > limit:
        raise InputError(f"{owner} has {count:,} {things}; the limit is {limit:,}")
