import numpy as np
from hypothesis import example, given, settings
from hypothesis import strategies as st

from parallelgp.kernel.tiles import WIDTH, empty_tiles, take_rows, tile_count, write_rows
from tests.kernel.naive import untiled


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.lists(st.integers(0, 2 * WIDTH + 1), min_size=1, max_size=5), st.sampled_from([None, 0]))
@example([WIDTH - 1, 1, WIDTH, 0, 1, 0], None)
def test_rows_written_in_pieces_read_back_and_are_padded(sizes, padding):
    sizes = [*sizes, 1]
    n_rows = sum(sizes)
    columns = np.arange(1, 3 * n_rows + 1).reshape(3, n_rows)
    tiles = empty_tiles(tile_count(n_rows), 3)
    tiles[:] = np.nan
    for stop, size in zip(np.cumsum(sizes), sizes, strict=True):
        write_rows(tiles, stop - size, columns[:, stop - size : stop], padding)
    spare = [(0, 0), (0, -n_rows % WIDTH)]
    expected = np.pad(columns, spare, "edge" if padding is None else "constant")
    assert np.array_equal(untiled(tiles, None), expected)
    assert np.array_equal(take_rows(tiles, np.arange(n_rows)[::-1]), columns.T[::-1])
    assert tiles.ctypes.data % 64 == 0
