"""Which expressions are to be evolved, and how large each may be."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from parallelgp.config import Settings
from parallelgp.methods.gpce.overlap import feeding_order, overlap_indices
from parallelgp.methods.gpce.partition import Box, Cutter
from parallelgp.methods.problem import Problem

SMALLEST_DETECTOR = 2  # a node and a strength


class Plan(NamedTuple):
    overlaps: NDArray[np.float64]
    order: list[int]
    boxes: list[Box]
    """Each has its classes in the feeding order."""

    @property
    def searches(self) -> list[tuple[int, int]]:
        """The box and the class of each."""
        mixed = ((at, box) for at, box in enumerate(self.boxes) if len(box.classes) > 1)
        return [(at, label) for at, box in mixed for label in box.classes]

    @property
    def least_size(self) -> int:
        return sum(box.n_bounds + SMALLEST_DETECTOR * len(box.classes) for box in self.boxes)

    def room(self, earlier_lengths: NDArray[np.int64], settings: Settings) -> int:
        """The most nodes for the next search: an equal share of what the earlier ones left."""
        if settings.max_size is None:
            return settings.max_nodes
        spare = settings.max_size - self.least_size - int((earlier_lengths - 1).sum())
        return min(settings.max_nodes, 1 + spare // (len(self.searches) - len(earlier_lengths)))


def make_plan(problem: Problem, settings: Settings) -> Plan:
    """On the root. To fit `max_size`, it gives up cuts first, and then the lightest classes."""
    pilot, classes, limit = problem.pilot, problem.blank.classes, settings.max_size
    assert pilot is not None
    counted = np.flatnonzero(pilot.weights)
    overlaps = np.zeros(len(classes))
    if len(counted):
        x = problem.schema.encode(pilot.table.take(counted))
        overlaps = overlap_indices(x, pilot.codes[counted], len(classes))
    order = feeding_order(overlaps, settings.class_order, classes)

    def plan_for(boxes: list[Box]) -> Plan:
        fed = [box._replace(classes=tuple(sorted(box.classes, key=order.index))) for box in boxes]
        return Plan(overlaps, order, fed)

    for depth in range(settings.partition_depth if len(counted) else 0, 0, -1):
        plan = plan_for(Cutter(pilot, problem.schema.features).boxes(depth))
        if len(plan.boxes) > 1 and (limit is None or plan.least_size <= limit):
            return plan
    heaviest = np.argsort(-problem.class_weights, kind="stable")
    heaviest = heaviest[problem.class_weights[heaviest] > 0]
    kept = heaviest[: limit and max(1, limit // SMALLEST_DETECTOR)]
    return plan_for([Box(tuple(kept.tolist()), {})])
