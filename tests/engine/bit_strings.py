"""A toy method with no trees and no table: match hidden rows of bits, that flip every epoch."""

import numpy as np

from parallelgp.config import Settings
from parallelgp.engine.method import join, take
from parallelgp.engine.search import Search
from parallelgp.parallel.layout import Layout, share

BITS, SIZE = 40, 10
ROWS = np.random.default_rng(0).random((7, BITS)) < 0.8


def generator(stream, purpose):
    return np.random.default_rng(stream.key(purpose))


def fittest(population, count):
    return take(population, np.argsort(-population["fitness"], kind="stable")[:count])


class BitStrings:
    epoch_length = 5

    def __init__(self, layout, splits_rows):
        self.world, self.splits_rows = layout.world, splits_rows
        self.mine = share(len(ROWS), layout.shard, layout.shards) if splits_rows else range(7)

    def begin(self):
        return {"flipped": np.zeros(BITS, bool), "history": np.zeros(0)}

    def enter(self, shared):
        self.rows = ROWS[list(self.mine)] ^ shared["flipped"]

    def ends_epoch(self, generation):
        return generation % self.epoch_length == 0

    def start(self, previous, stream):
        bits = generator(stream, "start").random((SIZE, BITS)) < 0.5
        if previous is not None:
            bits[:5] = fittest(previous, 5)["bits"]
        return {"bits": bits}

    def select(self, population, stream):
        a, b = generator(stream, "select").integers(SIZE, size=(2, SIZE, 2))
        return np.where(population["fitness"][a] > population["fitness"][b], a, b)

    def vary(self, population, parents, stream, score):
        flips = generator(stream, "vary").random((SIZE, BITS)) < 0.05
        return {"bits": population["bits"][parents[:, 1]] ^ flips}

    def cost(self, genes):
        return genes["bits"].size * len(self.rows)

    def measure(self, genes):
        return (genes["bits"][:, None] == self.rows).sum(axis=(1, 2))

    def judge(self, genes, measures):
        return genes | {"fitness": measures.astype(float)}

    def survive(self, population, children):
        return fittest(join([population, children]), SIZE)

    def nominate(self, population, stream, tally):
        return fittest(population, 1)

    def end_epoch(self, shared, nominees, stream):
        flipped = shared["flipped"].copy()
        flipped[generator(stream, "flip").integers(BITS)] ^= True
        best = self.world.broadcast(nominees and nominees["fitness"])
        return {"flipped": flipped, "history": np.append(shared["history"], best)}

    def converged(self, shared):
        return len(shared["history"]) >= 20


def new_search(world, shards=1, splits_rows=True, saved=None, method=BitStrings, **settings):
    settings = Settings(
        **{"islands": 5, "migration_interval": 3, "migrants": 2, "population": SIZE} | settings
    )
    layout = Layout(world, shards, settings.threads)
    return Search(method(layout, splits_rows), settings, layout, saved)


def contents(search):
    """The whole state as plain values, on every rank."""
    return plain(search.layout.world.broadcast(search.snapshot()))


def plain(state):
    def listed(arrays):
        return {name: (array.dtype, array.shape, array.tolist()) for name, array in arrays.items()}

    islands = {island: listed(population) for island, population in state.islands.items()}
    record, work = state.convergence.tolist(), (state.evaluations, state.node_rows)
    return state.generation, listed(state.shared), islands, record, *work


def shard_counts(world):
    return [count for count in range(1, world.size + 1) if world.size % count == 0]
