"""The `terms` method's steps, as the engine calls them."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from parallelgp.config import Settings
from parallelgp.data.schema import Feature
from parallelgp.engine.method import Arrays, Stream, join, take
from parallelgp.expression.nodes import Number
from parallelgp.kernel.breeding import Grammar, breed, random_trees
from parallelgp.kernel.machine import tree_sums
from parallelgp.kernel.selection import fittest_by_niche, tournaments
from parallelgp.kernel.sums import Parts
from parallelgp.kernel.trees import KINDS, Trees, leaf_trees, lengths
from parallelgp.methods.problem import Problem
from parallelgp.methods.terms.admission import admit
from parallelgp.methods.terms.fitness import judge_trees
from parallelgp.methods.terms.focus import focus_on
from parallelgp.methods.terms.head import Head
from parallelgp.methods.terms.lowering import to_model
from parallelgp.methods.terms.passes import Crew
from parallelgp.methods.terms.tuning import tune
from parallelgp.model.model import Model


class Terms:
    def __init__(self, problem: Problem, settings: Settings) -> None:
        self.problem, self.settings, self.crew = problem, settings, Crew(problem)
        self.tuning = tune(problem, settings)
        self.epoch_length = self.tuning.epoch_length
        self.splits_rows = self.tuning.sample >= problem.n_rows
        self.kinds = np.array([KINDS[name] for name in settings.primitives], np.int64)
        self.is_indicator = np.array([_is_indicator(f) for f in problem.schema.features])
        self.all_leaves = leaf_trees(np.arange(len(self.is_indicator)), 1)

    def begin(self) -> Arrays:
        weights = self.problem.class_weights
        loss = -(weights * np.log(np.maximum(weights, 1e-9) / weights.sum())).sum()
        head = Head.constant(weights, self.settings.max_nodes)
        return head.arrays() | _scalars(loss=loss, epoch=0, idle=0)

    def enter(self, shared: Arrays) -> None:
        self.head = Head.from_arrays(shared)
        key = Stream(self.settings.seed, int(shared["epoch"])).key("sample")
        self.focus = focus_on(self.crew, self.head, self.tuning.sample, key)

        # Every column is tried alone, which also tells breeding where to look.
        leaves = {"trees": self.all_leaves}
        sums = self.measure(leaves)
        sums = self.problem.layout.shard_group.add(sums) if self.splits_rows else sums
        fitness = self.judge(leaves, sums)["fitness"]
        best = np.argsort(-fitness, kind="stable")[: self.tuning.leaves]
        self.best_leaves = leaf_trees(best, self.settings.max_nodes)
        gains = np.maximum(fitness + self.tuning.node_price + self.tuning.weight_price, 0)
        odds = np.cumsum(gains + gains.mean() + 1e-9)
        self.grammar = Grammar(self.kinds, odds, self.is_indicator, self.focus.anchors)

    def start(self, previous: Arrays | None, stream: Stream) -> Arrays:
        """The best of the last epoch, some of the model's own terms, and new trees."""
        size, max_nodes = self.settings.population, self.settings.max_nodes
        trees = random_trees(self.grammar, size, max_nodes // 2 + 1, max_nodes, stream.key("start"))
        if previous is not None:
            veterans = self._fittest(previous, size // 2, self.tuning.niche_room)["trees"]
            seeds = np.concatenate([veterans, self.head.trees[-(size // 4) :]])
            trees[: len(seeds)] = seeds
        return {"trees": trees}

    def select(self, population: Arrays, stream: Stream) -> NDArray[np.int64]:
        fitness = population["fitness"]
        return tournaments(fitness, len(fitness), self.tuning.entrants, stream.key("select"))

    def vary(
        self,
        population: Arrays,
        parents: NDArray[np.int64],
        stream: Stream,
        score: Callable[[Arrays], Arrays],
    ) -> Arrays:
        return {"trees": breed(self.grammar, population["trees"], parents, stream.key("vary"))}

    def cost(self, genes: Arrays) -> int:
        return int(lengths(genes["trees"]).sum()) * self.focus.n_rows

    def measure(self, genes: Arrays) -> Parts:
        n_squared = 1 + len(self.head.weights)
        return tree_sums(genes["trees"], self.focus.x, self.focus.targets, n_squared)

    def judge(self, genes: Arrays, measures: Parts) -> Arrays:
        fitness, niches = judge_trees(genes["trees"], measures, self.focus.totals, self.tuning)
        return {"trees": genes["trees"], "fitness": fitness, "niche": niches}

    def survive(self, population: Arrays, children: Arrays) -> Arrays:
        everyone = join([population, children])
        return self._fittest(everyone, self.settings.population, self.tuning.niche_room)

    def nominate(self, population: Arrays) -> Arrays:
        return self._fittest(population, self.tuning.shortlist, 1)

    def end_epoch(self, shared: Arrays, nominees: Arrays | None, stream: Stream) -> Arrays:
        result = None
        if self.crew.is_member:
            candidates = self.crew.group.broadcast(nominees and self._candidates(nominees))
            max_size = self.settings.max_size or np.inf
            head, loss, gain = admit(self.crew, self.head, candidates, self.tuning, max_size)  # type: ignore[arg-type]
            idle = 0 if gain > self.tuning.node_price + 1e-3 * loss else shared["idle"] + 1
            result = head.arrays() | _scalars(loss=loss, epoch=shared["epoch"] + 1, idle=idle)
        return self.problem.layout.world.broadcast(result)

    def converged(self, shared: Arrays) -> bool:
        return bool(shared["idle"] >= self.tuning.patience)

    def progress(self, shared: Arrays) -> tuple[float, int]:
        return float(shared["loss"]) / self.problem.n_rows, Head.from_arrays(shared).size

    def finish(self, shared: Arrays) -> Model:
        return to_model(Head.from_arrays(shared), self.problem, self.settings.max_size)

    def _candidates(self, nominees: Arrays) -> Trees:
        return np.concatenate([self.best_leaves, self.nominate(nominees)["trees"]])

    @staticmethod
    def _fittest(population: Arrays, count: int, room: int) -> Arrays:
        chosen = fittest_by_niche(population["fitness"], population["niche"], count, room)
        return take(population, chosen)


def _is_indicator(feature: Feature) -> bool:
    return not isinstance(feature.input, Number)


def _scalars(**values: Any) -> Arrays:
    return {name: np.array(value) for name, value in values.items()}
