"""The studies behind the published methods, which `reproduce.py` finds and runs.

Each module has `STUDIES: dict[str, Study]`. A study takes the folder of data sets, or None, and the
number of seeds. Its docstring is its title, and a cell that is a list has a number for each seed.
"""

from collections.abc import Callable
from pathlib import Path

from benchmarking import Row
from open_sets import Split, find_sets, load_split
from sklearn import datasets
from sklearn.model_selection import train_test_split

from parallelgp.data.example import EXAMPLE

Study = Callable[[Path | None, int], list[Row]]

_IN_SCIKIT_LEARN = {
    "iris": datasets.load_iris,
    "wine": datasets.load_wine,
    "wdbc": datasets.load_breast_cancer,
    "digits": datasets.load_digits,
}


def load_set(name: str, folder: Path | None, seed: int) -> Split | None:
    """A stratified 70/30 split of the folder's set, else of an installed one, else None."""
    if folder and (path := find_sets(folder, None).get(name)):
        return load_split(path, seed)
    if name == "satimage":
        return load_split(EXAMPLE, seed)
    if name in _IN_SCIKIT_LEARN:
        x, y = _IN_SCIKIT_LEARN[name](return_X_y=True, as_frame=True)
        return Split(*train_test_split(x, y.values, test_size=0.3, stratify=y, random_state=seed))
    return None
