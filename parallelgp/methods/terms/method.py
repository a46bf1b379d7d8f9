"""The `terms` method's steps, as the engine calls them."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from parallelgp.config import Settings
from parallelgp.engine.method import Arrays, Stream, Tally, join, take
from parallelgp.expression.nodes import Number
from parallelgp.kernel.breeding import Grammar, breed, random_trees
from parallelgp.kernel.machine import tree_sums
from parallelgp.kernel.selection import fittest_by_niche, tournaments
from parallelgp.kernel.sums import Parts, total
from parallelgp.kernel.trees import Trees, join_trees, leaf_trees, lengths
from parallelgp.kernel.vocabulary import Vocabulary
from parallelgp.methods.fitness import Fitness, Referee
from parallelgp.methods.problem import Problem
from parallelgp.methods.terms import front
from parallelgp.methods.terms.admission import Admission, admit
from parallelgp.methods.terms.evidence import weigh_columns
from parallelgp.methods.terms.fitness import fitness_on, gains_on, tree_gains
from parallelgp.methods.terms.focus import focus_on
from parallelgp.methods.terms.head import Head
from parallelgp.methods.terms.lowering import to_member
from parallelgp.methods.terms.passes import Basis, Crew, Fitted
from parallelgp.methods.terms.polish import polish
from parallelgp.methods.terms.schedule import Schedule
from parallelgp.methods.terms.steering import fittest, offers
from parallelgp.methods.terms.survival import survivors
from parallelgp.methods.terms.tariff import make_tariff
from parallelgp.methods.terms.tuning import tune
from parallelgp.model.front import Front, Member
from parallelgp.model.model import Model

SEARCH_MARKUP = 0.15  # the islands' share of it: at the full price, no tree could grow step by step
HISTORY_EPOCHS = 2000
LUCK_PRICE = 0.15  # for each node, of the gain that a sample lends to any tree


class Terms:
    def __init__(
        self, problem: Problem, settings: Settings, vocabulary: Vocabulary, fitness: Fitness | None
    ) -> None:
        self.problem, self.settings, self.vocabulary = problem, settings, vocabulary
        self.crew, self.fitness = Crew(problem, vocabulary), fitness
        self.tuning = tune(problem, settings)
        self.splits_rows = self.tuning.sample >= problem.n_rows
        features = problem.schema.features
        self.is_indicator = np.array([not isinstance(f.input, Number) for f in features])
        self.all_leaves = leaf_trees(np.arange(len(features)), 1)

    def begin(self) -> Arrays:
        shared = None
        if self.crew.is_member:
            head = Head.constant(self.problem.class_weights, self.settings.max_nodes)
            fitted = Basis(self.crew, head).slope(head.weights).of(head)
            shared = fitted.arrays() | front.remember({}, fitted)
            shared["history"] = np.array([[0, *self.progress(shared)]])
            shared |= Schedule.first(fitted.loss, self.tuning).arrays() | weigh_columns(
                self.crew, head
            )
        return self.problem.layout.world.broadcast(shared)

    def enter(self, shared: Arrays) -> None:
        fitted, self.schedule = Fitted.from_arrays(shared), Schedule.from_arrays(shared)
        self.fitted, self.head, tuning = fitted, fitted.head, self.tuning
        key = Stream(self.settings.seed, self.schedule.epoch).key("sample")
        self.focus = focus_on(self.crew, fitted, tuning.sample, key)
        easing, arities = self.schedule.easing, self.vocabulary.arities
        tariff = make_tariff(tuning, shared["doubts"], fitted, self.problem.n_rows, easing, arities)
        markup, luck = self.schedule.markup, LUCK_PRICE * self.focus.luck
        self.tariff, self.polish_tariff = tariff.marked_up(markup), tariff.marked_up(markup + luck)
        self.search_tariff = tariff.marked_up(SEARCH_MARKUP * markup + luck)
        self._try_each_column(shared["doubts"])

    def ends_epoch(self, generation: int) -> bool:
        return generation % self.tuning.epoch_length == 0

    def start(self, previous: Arrays | None, stream: Stream) -> Arrays:
        """The best of the last epoch, the model's newest terms, and random trees."""
        size, max_nodes = self.settings.population, self.settings.max_nodes
        seeds = []
        if previous is not None:
            veterans = _fittest(previous, size // 2, self.tuning.niche_room)["trees"]
            seeds = [veterans, self.head.trees[-(size // 4) :]]
        count, up_to = size - sum(map(len, seeds)), (max_nodes + 1) // 2
        fresh = random_trees(self.grammar, count, up_to, max_nodes, stream.key("start"))
        return {"trees": join_trees(*seeds, fresh)}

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
        return int(lengths(genes["trees"]).sum()) * self.focus.scored.n_rows

    def measure(self, genes: Arrays) -> Parts:
        rows, n_squared = self.focus.scored, 1 + len(self.head.weights)
        return tree_sums(genes["trees"], rows.x, rows.targets, n_squared, self.vocabulary)

    def judge(self, genes: Arrays, measures: Parts) -> Arrays:
        trees, tariff = genes["trees"], self.search_tariff
        gains, niches = tree_gains(trees, total(measures), self.focus.scored.totals, tariff)
        return {"trees": trees, "fitness": gains - tariff.prices(trees), "niche": niches}

    def survive(self, population: Arrays, children: Arrays) -> Arrays:
        return survivors(population, children, self.tuning.niche_room)

    def nominate(self, population: Arrays, stream: Stream, tally: Tally) -> Arrays:
        """The best of each niche, and variants of the terms that fall to this island to polish.

        A variant's niche is -1 - its term, and its fitness is what it gains over that term.
        """
        tuning, n_terms = self.tuning, len(self.head.trees)
        nominees = _fittest(population, tuning.shortlist, 1)
        if not n_terms:
            return nominees
        turn = self.schedule.epoch * (self.settings.islands or 1) + stream.island
        terms = (turn * tuning.polished + np.arange(min(tuning.polished, n_terms))) % n_terms
        trees, gains = polish(
            self.head,
            terms,
            self.focus.sample,
            self.grammar,
            self.vocabulary,
            self.polish_tariff,
            stream,
            tuning.polish_rounds,
            tally,
        )
        variants = {"trees": trees, "fitness": gains, "niche": ~terms}
        return join([nominees, take(variants, np.flatnonzero(gains > 0))])

    def end_epoch(self, shared: Arrays, nominees: Arrays | None, stream: Stream) -> Arrays:
        world, limit, changes = self.problem.layout.world, self.settings.max_size, None
        admissions = []
        if self.crew.is_member:
            candidates = self.crew.group.broadcast(self._shortlist(nominees) if nominees else None)
            admissions = [*map(self._admit, offers(candidates) if self.fitness else [candidates])]
        if self.fitness:
            with world.together():  # the user's function may fail
                if world.is_root:
                    referee = Referee(self.fitness, self.problem)
                    admissions = [fittest(admissions, self.head, referee, self.crew)]
        if world.is_root:
            (admission,) = admissions
            schedule = self.schedule.after(admission, self.tuning, limit is not None)
            fitted = admission.fitted
            changes = fitted.arrays() | front.remember(shared, fitted) | schedule.arrays()
            step = [[stream.generation, *self.progress(changes)]]
            changes["history"] = np.concatenate([shared["history"], step])[-HISTORY_EPOCHS:]
        return shared | world.broadcast(changes)

    def converged(self, shared: Arrays) -> bool:
        return Schedule.from_arrays(shared).is_over

    def progress(self, shared: Arrays) -> tuple[float, int]:
        return float(shared["loss"]) / self.problem.n_rows, Head.from_arrays(shared).size

    def history(self, shared: Arrays) -> list[tuple[int, float, int]]:
        return [(int(at), loss, int(size)) for at, loss, size in shared["history"].tolist()]

    def findings(self, shared: Arrays) -> dict[str, Any]:
        return {}

    def finish(self, shared: Arrays) -> Model:
        if self.fitness:
            return self.front(shared).pick.model
        return self._member(front.members(shared, self.problem.n_rows)[1]).model

    def front(self, shared: Arrays) -> Front:
        members, pick = front.members(shared, self.problem.n_rows)
        finished = list(map(self._member, members))
        if self.fitness:  # but where the labels look like noise, a fitter model is only luckier
            contenders = finished if len(pick.head.trees) else finished[:1]
            return Referee(self.fitness, self.problem).front(contenders, self.settings.max_size)
        return Front.around(finished[[each is pick for each in members].index(True)], finished)

    def _admit(self, candidates: Trees) -> Admission:
        """While prices are too high for any term, a long table is spared the passes."""
        sample, tuning, tariff = self.focus.sample, self.tuning, self.tariff
        may_wait = tuning.sample_decides_start and not len(self.head.trees)
        if may_wait and not (fitness_on(sample, candidates, self.vocabulary, tariff) > 0).any():
            return Admission(self.fitted, gain=0.0, ridge_support=1.0)
        limit = self.settings.max_size
        return admit(self.crew, self.head, candidates, sample, tuning, tariff, limit)

    def _member(self, fitted: Fitted) -> Member:
        return to_member(fitted.head, self.problem, self.vocabulary, self.settings.max_size)

    def _try_each_column(self, doubts: NDArray[np.float64]) -> None:
        """The best single columns are candidates, and breeding draws promising ones more often."""
        tariff = self.tariff._replace(weight_price=0.0)
        gains = gains_on(self.focus.sample, self.all_leaves, self.vocabulary, tariff)
        best = np.argsort(tariff.by_column - gains, kind="stable")[: self.tuning.leaves]
        self.best_leaves = leaf_trees(best, self.settings.max_nodes)
        gains, chances = np.maximum(gains, 0) + 1e-9, np.exp(-doubts)
        odds = 1 + gains / gains.mean() / 2 + chances / chances.mean() * min(1, chances.sum())
        kinds, arities = self.vocabulary.chosen, self.vocabulary.arities
        self.grammar = Grammar(kinds, odds.cumsum(), self.is_indicator, self.focus.anchors, arities)

    def _shortlist(self, nominees: Arrays) -> Trees:
        """It does not grow with the islands."""
        is_variant = nominees["niche"] < 0
        kinds = (take(nominees, np.flatnonzero(chosen)) for chosen in (~is_variant, is_variant))
        trees = (_fittest(each, self.tuning.shortlist, 1)["trees"] for each in kinds)
        return join_trees(self.best_leaves, *trees)


def _fittest(population: Arrays, count: int, room: int) -> Arrays:
    chosen = fittest_by_niche(population["fitness"], population["niche"], count, room)
    return take(population, chosen)
