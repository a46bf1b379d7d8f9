"""From scores, a row of them per class, to a decision. The Python export copies these functions."""

import numpy as np


def finite(scores: np.ndarray) -> np.ndarray:
    """An infinite score counts as the nearest finite number, and an undefined one as the lowest."""
    largest = np.finfo(np.float64).max
    return np.minimum(np.fmax(scores, -largest), largest)


def winners(scores: np.ndarray) -> np.ndarray:
    """The largest score wins, and the first class on a tie."""
    return scores.argmax(axis=0)


def answers(scores: np.ndarray, threshold: float | None) -> np.ndarray:
    """The winners, but -1 where no score reaches the threshold, if there is one."""
    if threshold is None:
        return winners(scores)
    return np.where(scores.max(axis=0) < threshold, -1, winners(scores))


def softmax(scores: np.ndarray) -> np.ndarray:
    with np.errstate(all="ignore"):
        odds = np.exp(scores - scores.max(axis=0))
        return odds / sum(odds)  # class by class, so that the number of rows cannot change a bit
