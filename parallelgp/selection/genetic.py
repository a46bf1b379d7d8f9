"""The simple GA on bit strings, with optional tabu memories, as a method of the engine.

Every generation is an epoch, so that all islands share the memories and the count of stalls.
"""

from collections.abc import Callable
from dataclasses import dataclass
from math import comb
from typing import Any

import numpy as np
from numpy.typing import NDArray

from parallelgp.config import Settings
from parallelgp.engine.method import Arrays, Stream, Tally, count, join, take
from parallelgp.engine.search import State
from parallelgp.parallel.group import Group

Bits = NDArray[np.bool_]
Score = Callable[[Bits], NDArray[np.float64]]
"""A fitness for each row of bits, that depends on nothing else. Threads call it side by side."""

REBREEDINGS = 10
FIRST_STEERED_GENERATION = 5
REMEMBERED_SCORES = 100_000


@dataclass(frozen=True)
class Breeding:
    n_bits: int
    crossover: float = 0.9
    mutation: float | None = None
    """For each bit. None is 1 / n_bits."""
    recency: int = 0
    """How many of the latest strings are tabu, for each island that there is."""
    frequency: bool = False
    """Whether the bits of the fittest strings steer mutation."""
    fewest: int = 0
    most: int | None = None
    """Limits on how many bits are on."""
    sparsest: float = 0.5
    """The first strings' shares of bits that are on run from a half down to this."""
    generation_limit: int = 50
    patience: int = 15
    """Generations without gain that end a search. --generations overrides this and the limit."""


class GeneticSearch:
    splits_rows = False

    def __init__(
        self, score: Score, breeding: Breeding, settings: Settings, world: Group, cost: int = 1
    ) -> None:
        """`cost` is roughly the arithmetic operations that scoring one string takes."""
        self._score, self._breeding, self._world, self._cost = score, breeding, world, cost
        self._seed, self._size = settings.seed, settings.population
        self._n_islands = settings.islands or world.size
        self._most = min(breeding.n_bits, breeding.most or breeding.n_bits)
        self._tenure = _tenure(breeding.recency * self._n_islands, breeding, self._most)
        self._scores: dict[bytes, float] = {}

    def begin(self) -> Arrays:
        streams = [Stream(self._seed, 0, island) for island in range(self._n_islands)]
        first = np.concatenate([self.start(None, stream)["bits"] for stream in streams])
        return {
            "recent": self._latest(np.packbits(first, axis=1)),
            "tally": np.zeros(self._breeding.n_bits, np.int64),
            "tallied": np.zeros((), np.int64),
            "bred": np.array(len(first)),
            "best": np.zeros(self._breeding.n_bits, bool),
            "history": np.zeros(0),
        }

    def enter(self, shared: Arrays) -> None:
        self._recent = [string.tobytes() for string in shared["recent"]]
        breeding = self._breeding
        rate = 1 / breeding.n_bits if breeding.mutation is None else breeding.mutation
        steers = breeding.frequency and len(shared["history"]) + 1 >= FIRST_STEERED_GENERATION
        shares = frequencies(shared) if steers else 0.5
        self._turn_on, self._turn_off = 2 * rate * shares, 2 * rate * (1 - shares)

    def ends_epoch(self, generation: int) -> bool:
        return True

    def start(self, previous: Arrays | None, stream: Stream) -> Arrays:
        if previous is not None:
            return previous
        random = _generator(stream, "start")
        shares = 0.5 * (2 * self._breeding.sparsest) ** np.linspace(0, 1, self._size)
        bits = random.random((self._size, self._breeding.n_bits)) < shares[:, None]
        return _newborn(self._within_limits(bits, random), stream)

    def select(self, population: Arrays, stream: Stream) -> NDArray[np.int64]:
        """The roulette wheel, on fitness above the worst."""
        slices = population["fitness"] - population["fitness"].min()
        chances = slices / slices.sum() if slices.any() else None
        return _generator(stream, "select").choice(self._size, (self._size - 1, 2), p=chances)

    def vary(
        self,
        population: Arrays,
        parents: NDArray[np.int64],
        stream: Stream,
        score: Callable[[Arrays], Arrays],
    ) -> Arrays:
        random, couples = _generator(stream, "vary"), population["bits"][parents]
        children = self._breed(couples, random)
        if self._tenure:
            recent = self._recent.copy()
            for child, couple in zip(children, couples, strict=True):
                child[:] = self._free(child, couple, set(recent[-self._tenure :]), random)
                recent.append(_packed(child))
        return _newborn(children, stream)

    def cost(self, genes: Arrays) -> int:
        return 0 if "fitness" in genes else count(genes) * self._cost

    def measure(self, genes: Arrays) -> NDArray[Any]:
        if "fitness" in genes:
            return genes["fitness"]
        if len(self._scores) > REMEMBERED_SCORES:
            self._scores = {}
        known, keys = self._scores, [_packed(bits) for bits in genes["bits"]]
        if new := {key: at for at, key in enumerate(keys) if key not in known}:
            known.update(zip(new, self._score(genes["bits"][list(new.values())]), strict=True))
        return np.array([known[key] for key in keys], np.float64)

    def judge(self, genes: Arrays, measures: NDArray[Any]) -> Arrays:
        return genes | {"fitness": measures}

    def survive(self, population: Arrays, children: Arrays) -> Arrays:
        return join([take(population, _ranking(population)[:1]), children])

    def nominate(self, population: Arrays, stream: Stream, tally: Tally) -> Arrays:
        return population

    def end_epoch(self, shared: Arrays, nominees: Arrays | None, stream: Stream) -> Arrays:
        return self._world.broadcast(nominees and self._remember(shared, nominees, stream))

    def converged(self, shared: Arrays) -> bool:
        history, patience = shared["history"], self._breeding.patience
        stalled = len(history) > patience and history[-1] <= history[-1 - patience]
        return bool(stalled or len(history) >= self._breeding.generation_limit)

    def _remember(self, shared: Arrays, everyone: Arrays, stream: Stream) -> Arrays:
        ranking, bits = _ranking(everyone), everyone["bits"]
        quarter = bits[ranking[: len(ranking) // 4]]
        children = np.packbits(bits[everyone["born"] == stream.generation], axis=1)
        return {
            "recent": self._latest(np.concatenate([shared["recent"], children])),
            "tally": shared["tally"] + quarter.sum(axis=0),
            "tallied": shared["tallied"] + len(quarter),
            "bred": shared["bred"] + len(children),
            "best": bits[ranking[0]],
            "history": np.append(shared["history"], everyone["fitness"][ranking[0]]),
        }

    def _latest(self, strings: NDArray[np.uint8]) -> NDArray[np.uint8]:
        return strings[max(0, len(strings) - self._tenure) :]

    def _breed(self, couples: Bits, random: np.random.Generator) -> Bits:
        """One-point crossover, then bit flips."""
        n_children, _, n_bits = couples.shape
        crosses = random.random((n_children, 1)) < self._breeding.crossover
        cuts = np.where(crosses, random.integers(1, max(2, n_bits), (n_children, 1)), n_bits)
        children = np.where(np.arange(n_bits) < cuts, couples[:, 0], couples[:, 1])
        flips = random.random(children.shape) < np.where(children, self._turn_off, self._turn_on)
        return self._within_limits(children ^ flips, random)

    def _free(
        self, child: Bits, couple: Bits, tabu: set[bytes], random: np.random.Generator
    ) -> Bits:
        """`child` or, if it is tabu, a sibling or a mutant that is not."""
        attempts = 0
        while _packed(child) in tabu:
            attempts += 1
            if attempts <= REBREEDINGS:
                child = self._breed(couple[None], random)[0]
            else:
                flip = np.arange(len(child)) == random.integers(len(child))
                child = self._within_limits((child ^ flip)[None], random)[0]
        return child

    def _within_limits(self, strings: Bits, random: np.random.Generator) -> Bits:
        """Flips random bits, in place, of the strings that have too few or too many on."""
        counts = strings.sum(axis=1)
        excess = counts - counts.clip(self._breeding.fewest, self._most)
        for at in np.flatnonzero(excess):
            candidates = np.flatnonzero(strings[at] == (excess[at] > 0))
            strings[at, random.choice(candidates, abs(excess[at]), replace=False)] ^= True
        return strings


def fittest(state: State) -> tuple[Bits, float]:
    """The best string of a search's snapshot, at any generation, and its fitness."""
    everyone = join([state.islands[island] for island in sorted(state.islands)])
    best = _ranking(everyone)[0]
    return everyone["bits"][best], float(everyone["fitness"][best])


def frequencies(shared: Arrays) -> NDArray[np.float64]:
    """How often each bit was on in the best quarter of each generation, by Laplace's rule."""
    return (shared["tally"] + 1) / (shared["tallied"] + 2)


def _tenure(wanted: int, breeding: Breeding, most: int) -> int:
    """At most half of all the strings are tabu, so a free one is always near."""
    possible = 0
    for n_on in range(breeding.fewest, most + 1):
        possible += comb(breeding.n_bits, n_on)
        if possible >= 2 * wanted:
            break
    return min(wanted, possible // 2)


def _newborn(bits: Bits, stream: Stream) -> Arrays:
    return {"bits": bits, "born": np.full(len(bits), stream.generation)}


def _ranking(population: Arrays) -> NDArray[np.int64]:
    return np.argsort(-population["fitness"], kind="stable")


def _packed(bits: Bits) -> bytes:
    return np.packbits(bits).tobytes()


def _generator(stream: Stream, purpose: str) -> np.random.Generator:
    return np.random.default_rng(stream.key(purpose))
