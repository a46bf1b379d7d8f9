"""Vector code for the distances from one row to a tile of rows."""

from typing import Any

from parallelgp.kernel.lanes import Lanes, Memory, Variable, loop


def squared_distances(code: Any, tile: Memory, query: Memory, width: Any) -> Lanes:
    total = Variable(Lanes.full(code, 0))
    for column in loop(code, width):
        gap = tile.column(column).load() - query.at(column).splat()
        total.set(gap.times_plus(gap, total.get()))
    return total.get()
