"""Evolving textures on the engine. Whatever rates them sees only their features."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from parallelgp.config import Settings
from parallelgp.data.schema import Feature
from parallelgp.engine.method import Arrays, Stream, Tally
from parallelgp.expression.rounding import round_expression
from parallelgp.kernel.subtrees import Alphabet, breed_subtrees, ramped_trees
from parallelgp.kernel.trees import KINDS, Trees, lengths
from parallelgp.kernel.vocabulary import BUILT_IN
from parallelgp.methods.classic import keep_one_elite, select_by_tournament
from parallelgp.methods.decoding import to_expression
from parallelgp.textures.counting import count_pairs_compiled
from parallelgp.textures.drawing import DIGITS, JUDGED_SIDE, Texture, X, Y
from parallelgp.textures.painting import FUNCTIONS, paint
from parallelgp.textures.statistics import NAMES, Features, features_of

ALPHABET = Alphabet(
    np.array([KINDS[name] for name in FUNCTIONS]), np.arange(2), constant_range=10.0
)
BATCH = 256  # images that are held at once


def texture_of(tree: Trees) -> Texture:
    """Its constants are rounded here, so what is judged is what is printed."""
    expression = to_expression(tree, (Feature(X), Feature(Y)), BUILT_IN)
    return Texture(round_expression(expression, DIGITS, {X: 1, Y: 1}))


class TextureMethod:
    """It has no epochs and never converges, so a run can be made longer without changing."""

    splits_rows = False

    def __init__(self, settings: Settings, rate: Callable[[Trees, Features], Features]) -> None:
        self._settings, self._rate = settings, rate

    def start(self, previous: Arrays | None, stream: Stream) -> Arrays:
        count, max_nodes = self._settings.population, self._settings.max_nodes
        return {"trees": ramped_trees(ALPHABET, count, max_nodes, stream.key("start"))}

    def select(self, population: Arrays, stream: Stream) -> NDArray[np.int64]:
        return select_by_tournament(population, stream)

    def vary(
        self,
        population: Arrays,
        parents: NDArray[np.int64],
        stream: Stream,
        score: Callable[[Arrays], Arrays],
    ) -> Arrays:
        return {"trees": breed_subtrees(ALPHABET, population["trees"], parents, stream.key("vary"))}

    def cost(self, genes: Arrays) -> int:
        return int(lengths(genes["trees"]).sum()) * JUDGED_SIDE**2

    def measure(self, genes: Arrays) -> Features:
        features = np.empty((len(genes["trees"]), len(NAMES)))
        for at in range(0, len(features), BATCH):
            images = paint(genes["trees"][at : at + BATCH])
            features[at : at + BATCH] = features_of(images, count_pairs_compiled)
        return features

    def judge(self, genes: Arrays, measures: Features) -> Arrays:
        return genes | {"features": measures, "fitness": self._rate(genes["trees"], measures)}

    def survive(self, population: Arrays, children: Arrays) -> Arrays:
        return keep_one_elite(population, children)

    def begin(self) -> Arrays:
        return {}

    def enter(self, shared: Arrays) -> None:
        pass

    def ends_epoch(self, generation: int) -> bool:
        return False

    def nominate(self, population: Arrays, stream: Stream, tally: Tally) -> Arrays:
        return population

    def end_epoch(self, shared: Arrays, nominees: Arrays | None, stream: Stream) -> Arrays:
        return shared

    def converged(self, shared: Arrays) -> bool:
        return False
