"""Boxes of the input space."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations

from parallelgp.expression.nodes import Input

MAX_CELLS = 1024


@dataclass(frozen=True)
class Bound:
    """low < input <= high."""

    input: Input
    low: float = -math.inf
    high: float = math.inf


def merged(bounds: Iterable[Bound]) -> tuple[Bound, ...]:
    """The same box, with one bound for each input that it limits."""
    found: dict[Input, Bound] = {}
    for bound in bounds:
        other = found.get(bound.input, bound)
        low, high = max(bound.low, other.low), min(bound.high, other.high)
        found[bound.input] = Bound(bound.input, low, high)
    return tuple(bound for bound in found.values() if bound != Bound(bound.input))


def require_partition(boxes: Sequence[tuple[Bound, ...]]) -> None:
    """Refuse boxes that would put some row in two of them, or in none."""
    if not 0 < len(boxes) <= MAX_CELLS:
        raise ValueError(f"there must be 1 to {MAX_CELLS:,} cells, not {len(boxes):,}")
    edges: dict[Input, set[float]] = {}
    for box in boxes:
        if merged(box) != box or not all(bound.low < bound.high for bound in box):
            raise ValueError("a cell has a bound that is repeated, empty or without limits")
        for bound in box:
            edges.setdefault(bound.input, {-math.inf, math.inf}).update((bound.low, bound.high))
    if len(edges) >= len(boxes):
        raise ValueError("the cells are bounded on more inputs than so few could be")
    sides = [{bound.input: bound for bound in box} for box in boxes]
    for a, b in combinations(sides, 2):
        if not any(k in b and (a[k].high <= b[k].low or b[k].high <= a[k].low) for k in a):
            raise ValueError("two cells overlap")
    # The edges cut the space into a grid, so volumes can be counted exactly.
    ranks = {k: {edge: rank for rank, edge in enumerate(sorted(edges[k]))} for k in edges}

    def volume(side: dict[Input, Bound]) -> int:
        return math.prod(
            rank[side[k].high] - rank[side[k].low] if k in side else len(rank) - 1
            for k, rank in ranks.items()
        )

    if sum(map(volume, sides)) != volume({}):
        raise ValueError("the cells leave a gap")
