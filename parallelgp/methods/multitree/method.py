"""The `multitree` method's steps, as the engine calls them."""

import functools
from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np

from parallelgp.config import Settings
from parallelgp.engine.method import Arrays, Stream, Tally, join, take
from parallelgp.errors import SharedInputError
from parallelgp.kernel.subtrees import Alphabet
from parallelgp.kernel.trees import LEAF
from parallelgp.kernel.vocabulary import Vocabulary
from parallelgp.methods.classic import Classic
from parallelgp.methods.fitness import Fitness
from parallelgp.methods.multitree.breeding import breed, random_forests
from parallelgp.methods.multitree.decision import Decision, decide
from parallelgp.methods.multitree.forests import (
    Integers,
    count_bits,
    distinct_trees,
    tree_lengths,
    used_features,
)
from parallelgp.methods.multitree.mating import hold_tournaments, pair_by_features
from parallelgp.methods.multitree.schedule import PARTS, STEPS, Schedule, default_generations
from parallelgp.methods.multitree.scoring import Exam
from parallelgp.methods.multitree.selection import (
    candidate_features,
    draw_subsets,
    ranked,
    rewarded,
)
from parallelgp.methods.problem import Problem
from parallelgp.methods.strictness import strict_vocabulary
from parallelgp.methods.tidying import readable
from parallelgp.model.forms.firing import Firing, firing_model
from parallelgp.model.front import Member

KEEP_WORSE = 0.5  # the chance that a harmful mutation stays
ROWS_PER_NODE = 0.2  # what a node must earn, once the steps are over
NOMINEES, LAST_NOMINEES = 32, 512  # from all islands together
GENES = ("forests", "subset")


class Multitree(Classic):
    """The shared arrays are the "generation" at the last epoch's end, the genes of the best
    individual so far, its "partner" if OR-ing found one, and records for `findings`."""

    splits_rows = True
    model_arrays = ("forests", "partner")

    def __init__(
        self, problem: Problem, settings: Settings, vocabulary: Vocabulary, fitness: Fitness | None
    ) -> None:
        with problem.layout.node.root_compiles():
            vocabulary = strict_vocabulary(vocabulary.by_kind[kind] for kind in vocabulary.chosen)
        super().__init__(problem, settings, vocabulary, fitness)
        n_classes, self.n_features = len(problem.class_weights), len(problem.schema.features)
        width = settings.max_nodes
        if settings.max_size is not None:
            width = min(width, settings.max_size // n_classes - 1)
        if width < 1:
            raise SharedInputError(
                f"multitree needs a tree and a weight for each of the {n_classes} classes, "
                f"so the largest size must be at least {2 * n_classes}"
            )
        self.forest_shape, self.selects = (n_classes, width), settings.select_features
        columns = candidate_features(problem) if self.selects else np.arange(self.n_features)
        self.schedule = Schedule(
            settings.generations or default_generations(n_classes, len(columns))
        )
        self.price = 0.0 if self.selects else ROWS_PER_NODE / problem.n_rows
        self.alphabet = Alphabet(vocabulary.chosen, columns, vocabulary.arities)
        self.exam_at = functools.cache(lambda step: Exam(problem, step, vocabulary))
        self._readable = functools.cache(lambda expression: readable(expression, self.finisher))

    def begin(self) -> Arrays:
        stream = Stream(self.settings.seed, 0)
        records = {
            "curves": np.empty((0, 1 + self.forest_shape[0])),
            "uses": np.zeros(self.n_features, np.int64),
        }
        return self._crown(records, self._random_genes(NOMINEES, stream), 0)

    def enter(self, shared: Arrays) -> None:
        generation = int(shared["generation"])
        self.exam_at(STEPS)
        self.exam = self.exam_at(self.schedule.step_after(generation))
        self.elapsed = generation / self.schedule.generations

    def ends_epoch(self, generation: int) -> bool:
        return self.schedule.ends_epoch(generation)

    def start(self, previous: Arrays | None, stream: Stream) -> Arrays:
        if previous is None:
            return self._random_genes(self.settings.population, stream)
        return _genes(previous)

    def select(self, population: Arrays, stream: Stream) -> Integers:
        random, fitness = np.random.default_rng(stream.key("select")), population["fitness"]
        entrants = hold_tournaments(fitness, random)
        if not self.selects:
            return entrants[:, :2].copy()
        homogeneous = random.random(len(fitness)) < stream.generation / self.schedule.generations
        return pair_by_features(entrants, fitness, population["used"], homogeneous)

    def vary(
        self,
        population: Arrays,
        parents: Integers,
        stream: Stream,
        score: Callable[[Arrays], Arrays],
    ) -> Arrays:
        old, unfitness, firsts = population["forests"], population["unfitness"], parents[:, 0]
        subsets, key = population.get("subset"), stream.key("vary")
        forests, mutated = breed(self.alphabet, old, unfitness, subsets, parents, key)
        luck = np.random.default_rng(stream.key("keep")).random(len(parents))
        tried = np.flatnonzero((mutated >= 0) & (luck >= KEEP_WORSE))  # the rest stay anyway
        if len(tried):
            trees, after = mutated[tried], score({"forests": forests.take(tried, axis=0)})
            before = unfitness[firsts[tried], trees]
            worse = after["unfitness"][np.arange(len(tried)), trees] > before
            undone, trees = tried[worse], trees[worse]
            forests.view(np.uint8)[undone, trees] = old.view(np.uint8)[firsts[undone], trees]
        if subsets is None:
            return {"forests": forests}
        inherited = subsets[firsts] | used_features(forests, self.n_features)
        return {"forests": forests, "subset": inherited}

    def cost(self, genes: Arrays) -> int:
        forests = genes["forests"]
        nodes = tree_lengths(forests).reshape(-1)[distinct_trees(forests)[0]].sum()
        return int(nodes) * len(self.problem.rows)

    def measure(self, genes: Arrays) -> Integers:
        return self.exam.measure(genes["forests"])

    def judge(self, genes: Arrays, measures: Integers) -> Arrays:
        fitness, unfitness, faults = self.exam.marks(measures)
        forests = genes["forests"]
        found: Arrays = {"unfitness": unfitness}
        if self.selects:
            found["used"] = used_features(forests, self.n_features)
            fitness = rewarded(
                fitness, count_bits(found["used"]), len(self.alphabet.columns), self.elapsed
            )
        # With many classes, no random forest earns anything: it must first learn to be silent.
        fitness = np.where(fitness > 0, fitness, -unfitness.mean(axis=1))
        if self.elapsed >= STEPS / PARTS:  # sooner, trees would shrink before they are of use
            fitness -= self.price * tree_lengths(forests).sum(axis=1)
        return genes | found | {"fitness": fitness - 2 * faults}

    def nominate(self, population: Arrays, stream: Stream, tally: Tally) -> Arrays:
        in_all = LAST_NOMINEES if stream.generation == self.schedule.generations else NOMINEES
        fittest = np.argsort(-population["fitness"], kind="stable")
        return take(_genes(population), fittest[: -(-in_all // (self.settings.islands or 1))])

    def end_epoch(self, shared: Arrays, nominees: Arrays | None, stream: Stream) -> Arrays:
        entrants = join([_genes(shared), self.problem.layout.world.broadcast(nominees)])
        return self._crown(shared, entrants, stream.generation)

    def converged(self, shared: Arrays) -> bool:
        return bool(shared["generation"] >= self.schedule.generations)

    def make_best(self, shared: Arrays) -> Member:
        firing = functools.partial(Firing, (self._decision(shared).cell,), self.settings.abstain)
        return self.finisher.calibrated(lambda s: firing_model(self.problem.blank, firing(s)))

    def findings(self, shared: Arrays) -> dict[str, Any]:
        decision, member = self._decision(shared), self.best(shared)
        generations, *curves = shared["curves"].T.round(4).tolist()
        found = {
            "stage_errors": decision.errors,
            "no_tree_fires": decision.silent,
            "or_ed": decision.is_paired,
            "curve_generations": list(map(int, generations)),
            "tree_errors": dict(zip(map(str, member.model.classes), curves, strict=True)),
        }
        if not self.selects:
            return found
        uses: Counter[str] = Counter()
        for feature in np.flatnonzero(shared["uses"]):
            uses[self.problem.schema.features[feature].input.column] += int(shared["uses"][feature])
        return found | {"selected": list(member.model.used_columns), "ranking": ranked(uses)}

    def _random_genes(self, count: int, stream: Stream) -> Arrays:
        genes = {}
        if self.selects:
            random = np.random.default_rng(stream.key("subsets"))
            genes["subset"] = draw_subsets(count, self.alphabet.columns, self.n_features, random)
        shape, key = (count, *self.forest_shape), stream.key("start")
        return genes | {"forests": random_forests(self.alphabet, shape, genes.get("subset"), key)}

    def _crown(self, shared: Arrays, entrants: Arrays, generation: int) -> Arrays:
        """The shared arrays with the entrant that is best on all rows. Collective."""
        forests, exam = entrants["forests"], self.exam_at(STEPS)
        marks, sizes = exam.mark_together(forests), tree_lengths(forests).sum(axis=1)
        used = used_features(forests, self.n_features)
        worth = marks.earned - self.price * sizes
        order = np.lexsort((sizes, count_bits(used) * self.selects, -worth, marks.faults))
        winner = take(entrants, order[:1])
        best, earned = winner["forests"][0], marks.earned[order[0]]

        allowed = marks.faults == 0
        if self.selects:
            allowed &= ~(used & ~winner["subset"]).any(axis=1)
        if self.settings.max_size is not None:
            allowed &= sizes + sizes[order[0]] + 2 * len(best) <= self.settings.max_size
        paired = np.where(allowed, exam.mark_together(forests, best).earned - self.price * sizes, 0)
        partners = np.lexsort((sizes, -paired))[: int(paired.max() > earned)]

        curves = shared["curves"]
        if self.schedule.ends_part(generation):
            curves = np.vstack([curves, (generation, *marks.unfitness[order[0]].clip(max=1))])
        leaves = np.bincount(best["column"][best["kind"] == LEAF], minlength=self.n_features)
        shared = shared | winner
        shared |= {
            "partner": forests.take(partners, axis=0),
            "generation": np.array(generation),
            "curves": curves,
            "uses": shared["uses"] + leaves * (generation > 0),
        }
        if not self.schedule.is_milestone(generation):
            return shared  # finishing a model keeps all other ranks waiting
        return self.noted(shared, generation)

    def _decision(self, shared: Arrays) -> Decision:
        best, partner = (
            [self._readable(self.decode(tree)) for forest in shared[name] for tree in forest]
            for name in self.model_arrays
        )
        return decide(self.finisher, best, partner, self.settings.max_size)


def _genes(arrays: Arrays) -> Arrays:
    return {name: arrays[name] for name in GENES if name in arrays}
