"""A search that has not yet run, on a small table."""

import numpy as np

from parallelgp.config import settings_for
from parallelgp.data.frames import as_source
from parallelgp.data.labels import Labels
from parallelgp.parallel.group import Group
from parallelgp.training.dataset import prepare
from parallelgp.training.examples import Examples
from parallelgp.training.trainer import Trainer


def trainer_for(x, y, weights=None, **given):
    settings = settings_for({"method": "gpce", "test": 0.0, "islands": 1, "population": 20} | given)
    columns = {f"x{at}": column for at, column in enumerate(np.transpose(x))}
    labels = Labels(tuple(range(max(y) + 1)), np.array(y, np.int32))
    examples = Examples(as_source(columns), tuple(columns), "label", labels, weights)
    return Trainer(prepare(lambda: examples, settings, Group()), settings)
