"""Migration: each island's elites replace the least fit of the next island."""

import numpy as np

from parallelgp.engine.method import Arrays, put, take
from parallelgp.parallel.layout import Layout


def pass_on(individuals: Arrays, layout: Layout, to: int, source: int) -> Arrays:
    names = sorted(individuals)
    arrived = layout.world.pass_on([individuals[name] for name in names], to=to, source=source)
    return dict(zip(names, arrived, strict=True))


def migrate(islands: dict[int, Arrays], n_islands: int, migrants: int, layout: Layout) -> None:
    """`islands` are this rank's, in order. All islands send before any receives."""
    if not islands or migrants == 0:
        return
    populations = list(islands.values())
    rankings = [np.argsort(-population["fitness"], kind="stable") for population in populations]
    elites = [take(p, ranking[:migrants]) for p, ranking in zip(populations, rankings, strict=True)]

    before, after = layout.neighbours(n_islands)
    arrivals = [pass_on(elites[-1], layout, to=after, source=before), *elites[:-1]]
    for population, ranking, newcomers in zip(populations, rankings, arrivals, strict=True):
        put(population, ranking[-migrants:], newcomers)
