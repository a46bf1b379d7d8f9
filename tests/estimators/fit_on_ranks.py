"""A user's script for three ranks. Its last fit ends the job."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from mpi4py import MPI

from parallelgp import GPClassifier, GPTransformer, make_primitive
from parallelgp.engine.search import Search
from parallelgp.model.storage import model_bytes
from tests.commands import mixed_columns

WORLD = MPI.COMM_WORLD
X = pd.DataFrame(mixed_columns(4500))  # enough rows for two ranks to share the refit
Y = X.pop("label")
QUICK = {"generations": 14, "population": 20}
OWN = QUICK | {
    "primitives": ["add", make_primitive("ratio", lambda a, b: a / (1 + abs(b)))],
    "fitness": lambda y, p: np.mean((p.argmax(axis=1) == y) * (1 + y)),
}


def check(kind, parameters, comm):
    if comm.rank == 0:
        fitted = kind(**parameters).fit(X, Y, comm=comm)
    else:
        fitted = kind().fit(None, None, comm=comm)
    alone = kind(**parameters, islands=comm.size).fit(X, Y)
    assert model_bytes(fitted.model_) == model_bytes(alone.model_)
    assert vars(fitted).keys() == vars(alone).keys()
    for name in "classes_", "feature_names_in_", "n_evaluations_", "history_":
        assert np.array_equal(getattr(fitted, name), getattr(alone, name))


def fails_on_real_rows(y, p):
    return 1 / (len(y) < 1000)


def shared_mappings():
    return Path("/proc/self/maps").read_text().count(" rw-s ")


def crash(_):
    raise MemoryError("only on rank 1")


waiting = WORLD.irecv()  # would take any message of ours
check(GPClassifier, OWN, WORLD)
WORLD.send("the user's", (WORLD.rank + 1) % 3)
assert waiting.wait() == "the user's"
check(GPTransformer, QUICK, WORLD.Split(WORLD.rank > 0, -WORLD.rank))

for parameters, labels, complaint in (
    ({}, Y[:5], "inconsistent numbers of samples"),
    ({"primitives": ["ad"]}, Y, "did you mean 'add'"),
    ({"keep": ["b"]}, Y, "no column 'b'"),
    ({"fitness": fails_on_real_rows}, Y, "ZeroDivisionError"),
    ({"fitness": fails_on_real_rows, "stop_after": 0}, Y, "ZeroDivisionError"),
):
    with pytest.raises(ValueError, match=complaint):
        GPClassifier(**QUICK, **parameters).fit(X, labels, comm=WORLD)

n_mapped = shared_mappings()
for _ in range(3):
    GPClassifier(stop_after=0).fit(X[:2000], Y[:2000], comm=WORLD)
assert shared_mappings() == n_mapped

print("all is well", flush=True)
WORLD.barrier()
if WORLD.rank == 1:
    Search.advance = crash
GPClassifier(**QUICK).fit(X, Y, comm=WORLD)
