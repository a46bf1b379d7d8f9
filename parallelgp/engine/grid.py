"""The grid: a torus with an individual in each cell, of which each island is a strip of rows."""

import math

import numpy as np
from numpy.typing import NDArray

from parallelgp.engine.method import Arrays, Stream, join, put, take
from parallelgp.engine.ring import pass_on
from parallelgp.parallel.layout import Layout

ENTRANTS = 3
_STEPS = [(down, right) for down in (-1, 0, 1) for right in (-1, 0, 1) if down or right]


class Grid:
    def __init__(self, population: int, n_islands: int, layout: Layout) -> None:
        """The torus is as near to square as strips of whole rows allow."""
        self._n_islands, self._layout = n_islands, layout
        widths = (width for width in range(1, population + 1) if population % width == 0)
        self.width = min(widths, key=lambda w: abs(math.log(w * w / (population * n_islands))))
        rows, columns = np.divmod(np.arange(population), self.width)
        self._neighbours = np.stack(
            [
                (1 + rows + down) * self.width + (columns + right) % self.width
                for down, right in _STEPS
            ],
            axis=1,
        )

    def with_borders(self, islands: dict[int, Arrays]) -> dict[int, Arrays]:
        """Each of this rank's strips, between the rows above and below it. Collective."""
        if not islands:
            return {}
        strips, edge = list(islands.values()), np.arange(self.width)
        firsts = [take(strip, edge) for strip in strips]
        lasts = [take(strip, edge - self.width) for strip in strips]
        before, after = self._layout.neighbours(self._n_islands)
        above = [pass_on(lasts[-1], self._layout, to=after, source=before), *lasts[:-1]]
        below = [*firsts[1:], pass_on(firsts[0], self._layout, to=before, source=after)]
        return dict(zip(islands, map(join, zip(above, strips, below, strict=True)), strict=True))

    def select(self, bordered: Arrays, stream: Stream) -> NDArray[np.int64]:
        """Each cell, and the winner of a tournament among its eight neighbours."""
        cells = np.arange(len(self._neighbours))
        draws = np.random.default_rng(stream.key("select")).integers(
            len(_STEPS), size=(len(cells), ENTRANTS)
        )
        entrants = self._neighbours[cells[:, None], draws]
        mates = entrants[cells, bordered["fitness"][entrants].argmax(axis=1)]
        return np.stack([self.width + cells, mates], axis=1)

    @staticmethod
    def survive(strip: Arrays, children: Arrays) -> Arrays:
        """A cell takes its child if that is no worse."""
        no_worse = np.flatnonzero(children["fitness"] >= strip["fitness"])
        put(strip, no_worse, take(children, no_worse))
        return strip
