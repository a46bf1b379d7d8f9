"""The `gpce` method's steps: a search for each box and class, one after another.

The shared arrays are `trees`, the best so far of each search that has been heard from; `clock`,
which holds a `Clock`; and `stages`, with a row of search, stage, entries, sequence length,
generation and best fitness for each stage.
"""

from collections.abc import Callable
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from parallelgp.config import METHODS, Settings
from parallelgp.engine.method import Arrays, Stream, Tally, take
from parallelgp.expression.definitions import choose_primitives
from parallelgp.kernel.subtrees import Alphabet, breed_subtrees, ramped_trees
from parallelgp.kernel.trees import CONSTANT, Trees, empty_trees, lengths
from parallelgp.kernel.vocabulary import Vocabulary
from parallelgp.methods.classic import Classic
from parallelgp.methods.fitness import Fitness
from parallelgp.methods.gpce.assembly import Assembler
from parallelgp.methods.gpce.examiner import NOT_FINITE, Examiner
from parallelgp.methods.gpce.findings import describe
from parallelgp.methods.gpce.heredity import genes_of, is_new
from parallelgp.methods.gpce.misses import Misses
from parallelgp.methods.gpce.plan import Plan, make_plan
from parallelgp.methods.gpce.schedule import Schedule
from parallelgp.methods.gpce.shortening import shortened
from parallelgp.methods.problem import Problem
from parallelgp.methods.strictness import strict_vocabulary
from parallelgp.model.front import Member

NOMINEES = 8  # more than one, in case the best is finite only in float32

strict_vocabulary(choose_primitives(METHODS["gpce"]["primitives"]))  # compiled with the rest


class Clock(NamedTuple):
    search: int
    began: int
    """The run's generation when that search began."""
    done: int
    """The search's own generations before this epoch."""


class Gpce(Classic):
    splits_rows = True
    model_arrays = ("trees",)

    def __init__(
        self, problem: Problem, settings: Settings, vocabulary: Vocabulary, fitness: Fitness | None
    ) -> None:
        with problem.layout.node.root_compiles():
            vocabulary = strict_vocabulary(vocabulary.by_kind[kind] for kind in vocabulary.chosen)
        super().__init__(problem, settings, vocabulary, fitness)
        self.world, plan = problem.layout.world, None
        with self.world.together():
            if self.world.is_root:
                plan = make_plan(problem, settings)
                self.assembler = Assembler(problem, settings, plan, self.finisher, self.decode)
        self.plan: Plan = self.world.broadcast(plan)
        self.searches = self.plan.searches
        columns = np.arange(len(problem.schema.features))
        self.alphabet = Alphabet(vocabulary.chosen, columns, vocabulary.arities)
        self.examiner = Examiner(problem, settings, vocabulary)

    def begin(self) -> Arrays:
        trees, clock = empty_trees(0, self.settings.max_nodes), np.array(Clock(0, 0, 0))
        return self.noted({"trees": trees, "clock": clock, "stages": np.empty((0, 6))}, 0)

    def enter(self, shared: Arrays) -> None:
        self.clock = clock = Clock(*shared["clock"].tolist())
        if self.converged(shared):  # there is nothing to evolve, yet the engine wants islands
            self.room, self.epoch_end = 1, -1
            box = self.plan.boxes[0]
            self.examiner.present(box, box.classes[0], Fraction(1))
            return
        self.schedule = Schedule.of(clock.search, len(self.searches), self.settings)
        self.room = self.plan.room(lengths(shared["trees"][: clock.search]), self.settings)
        self.epoch_end = clock.began + self.schedule.epoch_end(clock.done)
        at, label = self.searches[clock.search]
        self.examiner.present(self.plan.boxes[at], label, self.schedule.share(clock.done))

    def ends_epoch(self, generation: int) -> bool:
        return generation in (self.clock.began + self.clock.done, self.epoch_end)

    def start(self, previous: Arrays | None, stream: Stream) -> Arrays:
        if previous is not None and (done := self.clock.done):
            is_same_stage = self.schedule.stage(done) == self.schedule.stage(done - 1)
            return genes_of(previous["trees"], previous if is_same_stage else None)
        key = stream.key(f"start {self.clock.search}")
        return genes_of(ramped_trees(self.alphabet, self.settings.population, self.room, key))

    def vary(
        self,
        population: Arrays,
        parents: NDArray[np.int64],
        stream: Stream,
        score: Callable[[Arrays], Arrays],
    ) -> Arrays:
        trees = breed_subtrees(self.alphabet, population["trees"], parents, stream.key("vary"))
        return genes_of(trees, population)

    def cost(self, genes: Arrays) -> int:
        return int(genes["length"][is_new(genes)].sum()) * len(self.problem.rows)

    def measure(self, genes: Arrays) -> Misses:
        new, misses = np.flatnonzero(is_new(genes)), np.zeros_like(genes["misses"])
        misses[new] = self.examiner.misses(genes["trees"].take(new, axis=0))
        return misses

    def judge(self, genes: Arrays, measures: Misses) -> Arrays:
        misses = np.where(is_new(genes)[:, None], measures, genes["misses"])
        return genes | {"misses": misses, "fitness": self.examiner.fitness(misses, genes["length"])}

    def nominate(self, population: Arrays, stream: Stream, tally: Tally) -> Arrays:
        return _fittest(population)

    def end_epoch(self, shared: Arrays, nominees: Arrays | None, stream: Stream) -> Arrays:
        if self.converged(shared):
            return shared
        before = self.clock.search
        shared = self._hear(shared, nominees, stream.generation)
        # Too few generations to go round: the others get the best of a random population.
        while stream.generation == self.settings.generations and not self.converged(shared):
            self.enter(shared)
            genes = self.start(None, stream)
            drawn = self.judge(genes, self.examiner.together(genes["trees"]))
            shared = self._hear(shared, drawn, stream.generation)
        # A note needs a whole model, which only the root can make, so they are few.
        is_half_way = before < len(self.searches) // 2 == shared["clock"][0]
        if is_half_way or self.converged(shared):
            return self.noted(shared, stream.generation)
        return shared

    def converged(self, shared: Arrays) -> bool:
        return int(shared["clock"][0]) == len(self.searches)

    def make_best(self, shared: Arrays) -> Member:
        return self.assembler.member(shared["trees"])

    def findings(self, shared: Arrays) -> dict[str, Any]:
        return describe(self.assembler, shared["trees"], shared["stages"])

    def _hear(self, shared: Arrays, nominees: Arrays | None, generation: int) -> Arrays:
        """Keep the present search's best tree, and go on to the next search if this one is over."""
        search, began, done = self.clock
        stage, prefix = self.schedule.stage(done), self.schedule.share(done)
        leaders = self.world.broadcast(nominees and _fittest(nominees))
        tree, fitness = leaders["trees"][0], round(float(leaders["fitness"][0]), 10) + 0.0
        is_perfect = prefix == 1 and fitness == 1 and self.settings.generations is None
        clock = Clock(search, began, generation - began)
        if is_perfect or clock.done == self.schedule.generations:
            clock, tree = Clock(search + 1, generation, 0), self._winner(leaders)
        trees = empty_trees(search + 1, self.settings.max_nodes)
        trees[:search], trees[search, : len(tree)] = shared["trees"][:search], tree
        feed, label, log = self.examiner.feed, self.searches[search][1], shared["stages"]
        entry = search, stage, feed.entries(label, prefix), feed.length(label), generation, fitness
        log = np.vstack([log[(log[:, 0] != search) | (log[:, 1] != stage)], entry])
        return shared | {"trees": trees, "clock": np.array(clock), "stages": log}

    def _winner(self, leaders: Arrays) -> Trees:
        """The first that is finite, shortened; or else a tree that never fires. Collective."""
        for tree in leaders["trees"][leaders["fitness"] > NOT_FINITE]:
            short = shortened(tree, self.examiner)
            if self.world.broadcast(self.world.is_root and self.assembler.is_finite(short)):
                return short
        silent = empty_trees(1, 1)[0]
        silent[0] = (CONSTANT, 1, 0, -1.0, 0.0)
        return silent


def _fittest(population: Arrays) -> Arrays:
    """A few that differ in fitness, best first."""
    return take(population, np.unique(-population["fitness"], return_index=True)[1][:NOMINEES])
