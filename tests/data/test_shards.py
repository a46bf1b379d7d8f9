"""Joining, summarising and fingerprinting do not depend on how the rows are split."""

import math
import pickle
from collections import Counter
from itertools import pairwise

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from parallelgp.data.fingerprint import fingerprint
from parallelgp.data.summary import merge, summarise
from parallelgp.data.table import Table, concatenate
from tests.data.reading import contents, text_of

ROWS = st.lists(
    st.tuples(
        st.sampled_from([0.0, -0.0, math.nan, -math.nan]) | st.floats(allow_infinity=False),
        st.sampled_from(["a", "b", "c", None]),
    ),
    max_size=12,
)


def table(rows, names=("x", "s")):
    columns = np.array([x for x, _ in rows], dtype=float), text_of([s for _, s in rows])
    return Table(dict(zip(names, columns, strict=True)), len(rows))


@settings(derandomize=True, deadline=None, database=None)
@given(ROWS, st.lists(st.integers(0, 12), max_size=3))
def test_parts_add_up_to_the_whole(rows, cuts):
    whole, numbers = table(rows), np.arange(len(rows))
    parts = [(table(rows[a:b]), numbers[a:b]) for a, b in pairwise([0, *sorted(cuts), 12])]
    parts = pickle.loads(pickle.dumps(parts))

    joined = concatenate([part for part, _ in parts])
    assert (contents(joined), joined.n_rows) == (contents(whole), len(rows))
    assert sum(fingerprint(*part) for part in parts) % 2**64 == fingerprint(whole, numbers)

    summary = merge([summarise(*part) for part in reversed(parts)])
    assert repr(summary) == repr(merge([summarise(whole, numbers)]))
    present = [x for x, _ in rows if not math.isnan(x)]
    assert summary.numbers["present"] == [len(present)]
    assert summary.numbers["low"] == [min(present, default=math.inf)]
    assert summary.numbers["high"] == [max(present, default=-math.inf)]
    assert summary.categories == {"s": Counter(s for _, s in rows if s)}


def test_any_change_alters_the_fingerprint():
    tables = [
        table([(1, "a"), (2, "b")]),
        table([(2, "b"), (1, "a")]),
        table([(2, "a"), (1, "b")]),
        table([(1, "b"), (2, "a")]),
        table([(1, "a"), (2, "c")]),
        table([(1, "a"), (2, None)]),
        table([(1, "a"), (math.nan, "b")]),
        table([(1, "a"), (math.nextafter(2, 3), "b")]),
        table([(-1, "a"), (-2, "b")]),
        table([(1, "a"), (2, "b")], ("X", "s")),
        table([(1, "a"), (2, "b")], ("x", "S")),
    ]
    assert len({fingerprint(each, np.arange(2)) for each in tables}) == len(tables)
