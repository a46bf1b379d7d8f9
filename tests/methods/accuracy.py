"""Test accuracy by the protocol of the methods' floors."""

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split

from parallelgp import GPClassifier
from parallelgp.data.example import EXAMPLE


def splits(x, y, count=5):
    return [train_test_split(x, y, test_size=0.3, stratify=y, random_state=s) for s in range(count)]


def median_accuracy(x, y, method, count=5, **settings):
    return np.median(
        [
            GPClassifier(method, random_state=seed, **settings).fit(known, labels).score(new, truth)
            for seed, (known, new, labels, truth) in enumerate(splits(x, y, count))
        ]
    )


def landsat():
    table = pd.read_csv(EXAMPLE)
    return table.iloc[:, :-1], table.iloc[:, -1]
