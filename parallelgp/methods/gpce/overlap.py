"""The overlap index, and the order in which it has the classes fed."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from parallelgp.data.labels import Label, match_labels
from parallelgp.data.values import to_text
from parallelgp.errors import InputError, suggestion


def overlap_indices(
    x: NDArray[np.float32], codes: NDArray[np.int32], n_classes: int
) -> NDArray[np.float64]:
    """From [feature][row]. A class without rows has index 0 and overlaps nothing."""
    members = {code: x[:, codes == code] for code in np.unique(codes).tolist()}
    lows = np.array([rows.min(axis=1) for rows in members.values()])
    highs = np.array([rows.max(axis=1) for rows in members.values()])
    indices = np.zeros(n_classes)
    for at, (code, rows) in enumerate(members.items()):
        low, high = np.maximum(lows, lows[at]), np.minimum(highs, highs[at])
        span = highs[at] - lows[at]
        covered = np.divide(high - low, span, out=np.ones(low.shape), where=span > 0)
        for other in range(len(members)):
            if other != at:
                inside = (low[other, :, None] <= rows) & (rows <= high[other, :, None])
                indices[code] += (covered[other] * inside.mean(axis=1)).mean()
    return indices / max(1, len(members) - 1)


def feeding_order(
    overlaps: NDArray[np.float64], given: Sequence[str], classes: Sequence[Label]
) -> list[int]:
    """The given classes, and then the others by falling overlap."""
    first = match_labels(to_text(np.array(given, object), "class order"), classes).tolist()
    for name, code in zip(given, first, strict=True):
        if not 0 <= code < len(classes):
            hint = suggestion(name, list(map(str, classes)))
            raise InputError(f"the class order names {name!r}, which is not a class; {hint}")
        if first.count(code) > 1:
            raise InputError(f"the class order names {name!r} twice")
    return list(dict.fromkeys([*first, *np.argsort(-overlaps, kind="stable").tolist()]))
