"""The `helpr` method's steps, as the engine calls them."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from parallelgp.engine.method import Arrays, Stream, join, take
from parallelgp.kernel.machine import tree_values
from parallelgp.kernel.randomness import uniforms
from parallelgp.kernel.subtrees import Alphabet
from parallelgp.kernel.trees import NODE, Trees, lengths
from parallelgp.methods.contest import Contest, champion
from parallelgp.methods.helpr.lists import (
    Lists,
    breed,
    is_tree,
    length_cap,
    random_lists,
    with_only,
)
from parallelgp.methods.helpr.lowering import CLIP_NODES, score_count, to_member
from parallelgp.methods.helpr.perceptrons import classify, standardised, train
from parallelgp.methods.helpr.sample import Sample, draw_sample
from parallelgp.methods.helpr.soundness import is_unsound
from parallelgp.model.front import Member

TREE_PRICE, TIE_BREAK = 0.002, 1e-9  # the second is for each node
RIVALS = 10


class Helpr(Contest):
    splits_rows = False
    model_arrays = ("champion_lists",)
    epoch_length = 20
    default_generations = 100

    @cached_property
    def sample(self) -> Sample:
        return draw_sample(self.problem, Stream(self.settings.seed, 0))

    def enter(self, shared: Arrays) -> None:
        self.n_rows = len(self.sample.codes)
        self.n_classes = len(self.problem.class_weights)
        columns = np.arange(len(self.problem.schema.features))
        self.alphabet = Alphabet(self.vocabulary.chosen, columns, self.vocabulary.arities)

    def start(self, previous: Arrays | None, stream: Stream) -> Arrays:
        if previous is not None:
            return {"lists": self._sound_on_all_rows(previous["lists"])}
        count, max_nodes = self.settings.population, self.settings.max_nodes
        return self._admissible(random_lists(self.alphabet, count, max_nodes, stream.key("start")))

    def select(self, population: Arrays, stream: Stream) -> NDArray[np.int64]:
        """Everyone has one child, with a random mate."""
        count, self._bouts_key = len(population["fitness"]), stream.key("bouts")
        mates = (uniforms(stream.key("select"), 0, count) * count).astype(np.int64)
        return np.stack([np.arange(count), mates], axis=1)

    def vary(
        self,
        population: Arrays,
        parents: NDArray[np.int64],
        stream: Stream,
        score: Callable[[Arrays], Arrays],
    ) -> Arrays:
        cap, key = length_cap(stream.generation), stream.key("vary")
        return self._admissible(breed(self.alphabet, population["lists"], parents, cap, key))

    def cost(self, genes: Arrays) -> int:
        return int(lengths(_trees(genes["lists"])).sum()) * self.n_rows

    def measure(self, genes: Arrays) -> NDArray[np.float64]:
        return np.array([self._accuracy(trees[is_tree(trees)]) for trees in genes["lists"]], float)

    def judge(self, genes: Arrays, measures: NDArray[np.float64]) -> Arrays:
        lists = genes["lists"]
        nodes = lists["span"].max(axis=2).sum(axis=1)
        fitness = measures - TREE_PRICE * is_tree(lists).sum(axis=1) - TIE_BREAK * nodes
        return {"lists": lists, "accuracy": measures, "fitness": fitness}

    def survive(self, population: Arrays, children: Arrays) -> Arrays:
        everyone = join([population, children])
        return take(everyone, most_wins(everyone["fitness"], self._bouts_key))

    def groomed(self, finalists: Arrays) -> Arrays:
        lists = self._sound_on_all_rows(finalists["lists"])
        unchanged = (is_tree(lists) == is_tree(finalists["lists"])).all()
        return finalists if unchanged else self.scored({"lists": lists})

    def make_best(self, shared: Arrays) -> Member:
        trees, key = _trees(champion(shared)["lists"]), Stream(self.settings.seed, 0).key("refit")
        return to_member(map(self.decode, trees), self.problem, self.finisher, key)

    def findings(self, shared: Arrays) -> dict[str, Any]:
        accuracy = float(champion(shared)["accuracy"][0])
        return {"features": len(self.finish(shared).terms), "selection_accuracy": accuracy}

    def _accuracy(self, trees: Trees) -> float:
        """Of perceptrons on these features, on rows that they have not learnt from."""
        sample, right, total = self.sample, 0.0, 0.0
        values = tree_values(trees, sample.x, self.vocabulary)
        features = standardised(values, self.n_rows)
        for learnt, judged in sample.trials:
            weights = train(features, sample.targets, learnt)
            is_right = classify(features, weights, judged, self.n_classes) == sample.codes[judged]
            right += sample.weights[judged[is_right]].sum()
            total += sample.weights[judged].sum()
        return right / total

    def _admissible(self, lists: Lists) -> Arrays:
        """Without the trees that are not finite on the sample, or that pass `--max-size`."""
        kept = is_tree(lists)
        kept[kept.copy()] = ~is_unsound(_trees(lists), self.sample.x, self.vocabulary)
        if self.settings.max_size is not None:
            n_scores = score_count(self.n_classes)
            sizes = kept * (lists["span"].max(axis=2).astype(np.int64) + CLIP_NODES + n_scores)
            kept &= n_scores + sizes.cumsum(axis=1) <= self.settings.max_size
        return {"lists": with_only(lists, kept)}

    def _sound_on_all_rows(self, lists: Lists) -> Lists:
        """Collective in a shard group."""
        problem, kept = self.problem, is_tree(lists)
        if self.n_rows == problem.n_rows:
            return lists
        faults = is_unsound(_trees(lists), problem.x, self.vocabulary).astype(np.int64)
        kept[kept.copy()] = problem.layout.shard_group.add(faults) == 0
        return with_only(lists, kept)


def most_wins(fitness: NDArray[np.float64], key: int) -> NDArray[np.int64]:
    """The half that beat or equal most of their random rivals. The fittest is always first."""
    count = len(fitness)
    rivals = (uniforms(key, 0, count * RIVALS) * count).astype(np.int64).reshape(count, RIVALS)
    wins = (fitness[:, None] >= fitness[rivals]).sum(axis=1)
    return np.lexsort((-fitness, -wins))[: count // 2]


def _trees(lists: Lists) -> Trees:
    return lists.view(np.uint8)[is_tree(lists)].view(NODE)
