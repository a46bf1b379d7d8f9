import re
from pathlib import Path

import pytest

from tests.commands import TIMEOUT, python

TESTS = Path(__file__).parent


@pytest.mark.parametrize("ranks", [2, 3, 4])
def test_the_tests_marked_mpi_pass(ranks):
    # With `-m mpi4py` and `-x`, a failure on one rank ends the others.
    result = python(
        *("-m", "mpi4py", "-m", "pytest", "-qx", "--with-mpi", "-m", "mpi"),
        *("-p", "no:cacheprovider", f"--timeout={TIMEOUT - 20}", "--timeout-method=thread"),
        *(TESTS / folder for folder in ("engine", "parallel", "training", "selection")),
        ranks=ranks,
        cwd=TESTS.parent,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    assert len(re.findall(r"\d+ passed", result.stdout)) == ranks
    assert "skipped" not in result.stdout
