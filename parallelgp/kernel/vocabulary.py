"""The primitives that one search's trees may call: the table's, then the user's own."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from parallelgp.expression.primitives import PRIMITIVES, Primitive
from parallelgp.kernel.interpreter import compile_interpreter
from parallelgp.kernel.trees import CALL, OWN


class Vocabulary:
    """Making one compiles its interpreter, or loads it from the cache."""

    def __init__(self, chosen: Iterable[Primitive] = ()) -> None:
        chosen = tuple(chosen)
        own = tuple(dict.fromkeys(each for each in chosen if not each.is_built_in))
        self.by_kind = dict(enumerate(PRIMITIVES.values(), CALL)) | dict(enumerate(own, OWN))
        kinds = {primitive: kind for kind, primitive in self.by_kind.items()}
        self.chosen: NDArray[np.int64] = np.array([kinds[each] for each in chosen], np.int64)
        self.partial = [kind for primitive, kind in kinds.items() if not primitive.total]
        self.arities: NDArray[np.int64] = np.zeros(max(self.by_kind) + 1, np.int64)
        self.arities[list(self.by_kind)] = [each.arity for each in self.by_kind.values()]
        self.interpreter: int = compile_interpreter(
            tuple((each.formula, each.arity) for each in own)
        ).address


BUILT_IN = Vocabulary()
