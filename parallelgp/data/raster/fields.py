"""Which labelled pixels belong together, since neighbours are too alike to test each other."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

Numbers = NDArray[np.int64]

DOMINANT_SHARE = 0.75  # of its class; such a field could be neither held out nor done without
BLOCKS_PER_SIDE = 4


def find_fields(places: Numbers, codes: NDArray[np.int32], width: int) -> Numbers:
    """A number for each region of one label that is joined by sides or corners.

    `places` are the pixels' sorted positions, row by row. The work is on runs along the rows.
    """
    stride = width + 1
    places = places + places // width  # a gap after each row, so that its end touches no start
    is_first = np.ones(len(places), bool)
    is_first[1:] = (np.diff(places) != 1) | (np.diff(codes) != 0)
    firsts = np.flatnonzero(is_first)
    lengths = np.diff(firsts, append=len(places))
    starts, kinds = places[firsts], codes[firsts]
    ends = starts + lengths - 1
    # Each run touches a range of the runs in the next row.
    lows = ends.searchsorted(starts + stride - 1)
    counts = starts.searchsorted(ends + stride + 1, "right") - lows
    above = np.repeat(np.arange(len(starts)), counts)
    below = np.arange(len(above)) + np.repeat(lows - (counts.cumsum() - counts), counts)
    alike = kinds[above] == kinds[below]
    links = np.ones(alike.sum(), bool), (above[alike], below[alike])
    fields = connected_components(coo_array(links, (len(starts),) * 2), directed=False)[1]
    return np.repeat(fields.astype(np.int64), lengths)


def cut_dominant_fields(
    fields: Numbers, places: Numbers, codes: NDArray[np.int32], width: int
) -> tuple[Numbers, list[int]]:
    """The groups, with a grid over each field that is most of its class; and those classes."""
    sizes = np.bincount(fields)
    owners = np.empty(len(sizes), np.int32)
    owners[fields] = codes
    dominant = np.flatnonzero(sizes > DOMINANT_SHARE * np.bincount(codes)[owners])
    groups = fields * BLOCKS_PER_SIDE**2
    for field in dominant:
        inside = np.flatnonzero(fields == field)
        rows, columns = (
            (along - along.min()) * BLOCKS_PER_SIDE // (np.ptp(along) + 1)
            for along in np.divmod(places[inside], width)
        )
        groups[inside] += rows * BLOCKS_PER_SIDE + columns
    return groups, sorted(owners[dominant].tolist())
