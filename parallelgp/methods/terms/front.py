"""The accuracy/size front: the best model of each size that the search has passed through."""

import math

import numpy as np

from parallelgp.engine.method import Arrays
from parallelgp.kernel.trees import LEAF
from parallelgp.methods.terms.passes import Fitted

SIZE_STEP = 1.3  # between the front's members, roughly
CONVINCING_COLUMNS, CONVINCING_MODEL, NATS_PER_SIZE = 1.0, 3.0, 1.2  # all in nats
NEARLY_PERFECT = 0.035
ERRORS_PER_SIZE = 0.25
ERRORS_PER_COLUMN = 2.0  # among many columns, one will mend a row or two by luck


def remember(shared: Arrays, fitted: Fitted) -> Arrays:
    """The arrays that put `fitted` on the front, if it beats the member of about its size."""
    prefix = f"front{round(math.log(fitted.head.size, SIZE_STEP)):02}_"
    return fitted.arrays(prefix) if fitted.loss < shared.get(f"{prefix}loss", math.inf) else {}


def members(shared: Arrays, n_rows: int) -> tuple[list[Fitted], Fitted]:
    """By growing size and falling loss; and the pick, which is among them."""
    prefixes = sorted({name.partition("_")[0] for name in shared if name.startswith("front")})
    latest = Fitted.from_arrays(shared)
    smaller = [Fitted.from_arrays(shared, f"{prefix}_") for prefix in prefixes]
    front: list[Fitted] = []
    for fitted in smaller:
        if fitted.head.size < latest.head.size and (not front or fitted.loss < front[-1].loss):
            front.append(fitted)
    front.append(latest)

    if shared["evidence"] < CONVINCING_COLUMNS and not _beats_chance(front, len(shared["doubts"])):
        return front, front[0]
    # A model with few errors, and far too small to have memorised the rows, is known to be nearly
    # perfect. Anything larger must then earn its size in errors, not just in confidence.
    proven = [f for f in front if f.errors + f.head.size + 10 < NEARLY_PERFECT * n_rows]
    return front, min([*proven, latest], key=_charged_errors)


def _charged_errors(fitted: Fitted) -> float:
    trees = fitted.head.trees
    n_columns = len(np.unique(trees["column"][trees["kind"] == LEAF]))
    return fitted.errors + ERRORS_PER_SIZE * fitted.head.size + ERRORS_PER_COLUMN * n_columns


def _beats_chance(front: list[Fitted], n_columns: int) -> bool:
    """Whether any member saves more nats on the labels than it takes to write it down."""

    def description_length(fitted: Fitted) -> float:
        leaves = np.count_nonzero(fitted.head.trees["kind"] == LEAF)
        return fitted.loss + NATS_PER_SIZE * fitted.head.size + leaves * math.log(n_columns)

    return min(map(description_length, front)) < description_length(front[0]) - CONVINCING_MODEL
