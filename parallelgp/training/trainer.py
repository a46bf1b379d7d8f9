"""A search on prepared data, from its first generation or a checkpoint to a model."""

import json
import time
from typing import Any

from parallelgp.config import Settings
from parallelgp.engine.search import Search, State
from parallelgp.expression.definitions import choose_primitives
from parallelgp.methods import load_method, make_method
from parallelgp.methods.fitness import Fitness
from parallelgp.model.front import Front
from parallelgp.model.model import Model
from parallelgp.training.dataset import Dataset


class Trainer:
    """Every rank makes one, together."""

    def __init__(
        self,
        dataset: Dataset,
        settings: Settings,
        saved: State | None = None,
        fitness: Fitness | None = None,
    ) -> None:
        layout = dataset.problem.layout
        with layout.world.together():
            primitives = choose_primitives(settings.primitives)
        with layout.node.root_compiles():
            vocabulary = load_method(settings.method, primitives)
        layout.world.barrier()
        self.began = time.monotonic()
        self.method = make_method(dataset.problem, settings, vocabulary, fitness)
        self.search = Search(self.method, settings, layout, saved)

    def model(self) -> Model:
        """The best so far. Only the root has the rows to finish it on."""
        return self.method.finish(self.search.shared)

    def front(self) -> Front:
        return self.method.front(self.search.shared)

    def findings(self) -> dict[str, Any]:
        """As JSON would give them back, with null for a number that is not finite."""
        text = json.dumps(self.method.findings(self.search.shared))
        return json.loads(text, parse_constant=lambda _: None)
