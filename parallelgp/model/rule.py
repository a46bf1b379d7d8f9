"""From scores, a row of them per class, to a decision. The Python export copies these functions."""

import numpy as np

RULE = "softmax"  # its name in model.json


def finite(scores: np.ndarray) -> np.ndarray:
    """An infinite score counts as the nearest finite number, and an undefined one as the lowest."""
    largest = np.finfo(np.float64).max
    return np.minimum(np.fmax(scores, -largest), largest)


def winners(scores: np.ndarray) -> np.ndarray:
    """The largest score wins, and the first class on a tie."""
    return scores.argmax(axis=0)


def softmax(scores: np.ndarray) -> np.ndarray:
    with np.errstate(all="ignore"):
        odds = np.exp(scores - scores.max(axis=0))
        return odds / sum(odds)  # class by class, so that the number of rows cannot change a bit
