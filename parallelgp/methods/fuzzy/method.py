"""The `fuzzy` method's steps, as the engine calls them."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from parallelgp.engine.method import Arrays, Stream
from parallelgp.errors import SharedInputError
from parallelgp.methods.contest import Contest, champion
from parallelgp.methods.fuzzy.lowering import to_member
from parallelgp.methods.fuzzy.prototypes import describe_classes
from parallelgp.methods.fuzzy.rules import Prototypes, breed, random_rules, sizes
from parallelgp.methods.fuzzy.wins import MARGIN, RIGHT, Wins, cleaned, count_wins, worth_keeping
from parallelgp.model.front import Member

TIE_BREAK = 1e-6  # equally accurate rule sets are told apart by their mean margin
SIZE_PRICE = 1e-3  # of margin
GENERATIONS_PER_CLASS, MOST_GENERATIONS = 30, 300  # a child differs in one class's rules


class Fuzzy(Contest):
    splits_rows = True
    model_arrays = ("champion_rules",)
    epoch_length = 5  # the population is cleaned as each epoch starts

    @property
    def default_generations(self) -> int:
        return min(MOST_GENERATIONS, GENERATIONS_PER_CLASS * len(self.problem.class_weights))

    @property
    def limit(self) -> int:
        return self.settings.max_size or 2**62

    def prepare(self) -> Arrays:
        problem, settings = self.problem, self.settings
        if self.limit < (least := 2 * len(problem.class_weights)):
            raise SharedInputError(
                f"fuzzy needs a rule and a clause for each class: give --max-size {least} or more"
            )
        schema = problem.schema
        inputs = (feature.input for feature in schema.features)
        usable = np.array([each.column not in schema.overflowing for each in inputs])
        if not usable.any():
            raise SharedInputError("fuzzy cannot use any column: each has an extreme outlier")
        described = None
        if problem.layout.world.is_root:
            clustered = {"random": 0, "mixed": settings.rules // 2, "fkm": settings.rules}
            key = Stream(settings.seed, 0).key("prototypes")
            described = describe_classes(problem, usable, clustered[settings.prototypes], key)
        return problem.layout.world.broadcast(described)

    def enter(self, shared: Arrays) -> None:
        self.prototypes = Prototypes(*(shared[name] for name in Prototypes._fields))

    def start(self, previous: Arrays | None, stream: Stream) -> Arrays:
        if previous is not None:
            return _cleaned(previous)
        count, n_rules = self.settings.population, self.settings.rules
        key = stream.key("start")
        return {"rules": random_rules(self.prototypes, count, n_rules, self.limit, key)}

    def vary(
        self,
        population: Arrays,
        parents: NDArray[np.int64],
        stream: Stream,
        score: Callable[[Arrays], Arrays],
    ) -> Arrays:
        key = stream.key("vary")
        return {"rules": breed(self.prototypes, population["rules"], parents, self.limit, key)}

    def cost(self, genes: Arrays) -> int:
        return int(sizes(genes["rules"]).sum()) * len(self.problem.rows)

    def measure(self, genes: Arrays) -> Wins:
        return count_wins(genes["rules"], self.problem.x, self.problem.labels)

    def judge(self, genes: Arrays, measures: Wins) -> Arrays:
        rules = genes["rules"]
        totals = measures.sum(axis=(1, 2))
        accuracy, margin = totals[:, [RIGHT, MARGIN]].T / totals[0, :MARGIN].sum()
        return {
            "rules": rules,
            "kept": worth_keeping(rules, measures),
            "accuracy": accuracy,
            "fitness": accuracy + TIE_BREAK * (margin - SIZE_PRICE * sizes(rules)),
        }

    def groomed(self, finalists: Arrays) -> Arrays:
        """Cleaned until that changes nothing, since a dropped rule's rows go to other rules."""
        while (finalists["kept"] != (finalists["rules"]["width"][..., 0] > 0)).any():
            finalists = self.scored(_cleaned(finalists))
        return finalists

    def converged(self, shared: Arrays) -> bool:
        is_perfect = self.settings.generations is None and champion(shared)["accuracy"][0] == 1
        return bool(is_perfect) or super().converged(shared)

    def make_best(self, shared: Arrays) -> Member:
        return to_member(champion(shared)["rules"][0], self.problem, self.finisher)

    def findings(self, shared: Arrays) -> dict[str, Any]:
        used = champion(shared)["rules"][0]["width"] > 0
        counts, labels = used[..., 0].sum(axis=1).tolist(), map(str, self.problem.blank.classes)
        by_class = dict(zip(labels, counts, strict=True))
        return {"rules": sum(counts), "clauses": int(used.sum()), "rules_by_class": by_class}


def _cleaned(population: Arrays) -> Arrays:
    return {"rules": cleaned(population["rules"], population["kept"])}
