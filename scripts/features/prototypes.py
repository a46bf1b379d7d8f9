"""A default search for prototypes. The baseline does only one of its five picks, and no search."""

import numpy as np
from benchmarking import Row

from features import SIZES, Step, cases
from features.inputs import Table, table
from features.timing import command, job, output, versus

SHAPES = {"small": (300, 10, 3), "large": (10_000, 20, 6)}


def k_means(data: Table) -> Step:
    """Half of each class's rows, scored beside all rows on a held-out quarter."""
    from sklearn.cluster import KMeans
    from sklearn.model_selection import train_test_split
    from sklearn.neighbors import KNeighborsClassifier

    x, new_x, y, new_y = train_test_split(*data.read(), random_state=0)

    def central(rows: np.ndarray) -> np.ndarray:
        clusters = KMeans(max(1, len(rows) // 2), max_iter=10, random_state=0)
        return rows[clusters.fit_transform(x[rows]).argmin(axis=0)]

    def step() -> list[float]:
        kept = np.concatenate([central(np.flatnonzero(y == label)) for label in np.unique(y)])
        nearest = KNeighborsClassifier(1)
        return [nearest.fit(x[rows], y[rows]).score(new_x, new_y) for rows in (kept, slice(None))]

    return step


@cases("prototypes", ["command", "mpi"], SIZES)
def prototypes(interface: str, size: str) -> Row:
    data = table(*SHAPES[size])
    ours = command(interface, "prototypes", data.path, "--out", output())
    peer = job("command", k_means, data)
    return versus(data.rows, ours, peer, "baseline: scikit-learn's k-means pick alone")
