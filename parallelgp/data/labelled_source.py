"""A source that says which of its columns holds the classes, and which rows belong together."""

from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import NDArray


class LabelledSource(ABC):
    """Its last column is the target, and no other can be."""

    @abstractmethod
    def groups(self) -> tuple[NDArray[np.int64], tuple[str, ...]]:
        """A number for each row, and notes that say what the groups are."""
