"""`fit` on real ranks. The script asserts on each of them."""

from pathlib import Path

import pytest

from parallelgp import GPClassifier
from tests.commands import python

SCRIPT = Path(__file__).with_name("fit_on_ranks.py")


def test_fits_and_shared_errors_and_then_a_crash_on_three_ranks():
    result = python(SCRIPT, ranks=3)
    assert result.stdout.count("all is well") == 3, result.stderr
    assert result.returncode != 0
    assert "MemoryError: only on rank 1" in result.stderr


def test_comm_must_be_a_communicator():
    with pytest.raises(ValueError, match="comm must be"):
        GPClassifier().fit([[0], [1]], [0, 1], comm=2)
