"""Each MPI's launcher with the other's library. `make test-open-mpi` runs this."""

import pytest

from tests.commands import TRAIN, python


@pytest.mark.parametrize(
    ("launcher", "library", "name"),
    [("mpirun", "libmpi.so.40", "Open MPI"), ("mpirun.openmpi", None, "MPICH")],
)
def test_a_mismatch_is_refused_with_the_cure(launcher, library, name, tmp_path, monkeypatch):
    monkeypatch.setenv("MPIRUN", launcher)
    monkeypatch.delenv("MPI4PY_LIBMPI")
    result = python(*TRAIN, ranks=2, cwd=tmp_path, env=library and {"MPI4PY_LIBMPI": library})
    assert result.returncode == 2, result.stderr
    (line,) = result.stderr.splitlines()
    assert f"use {name}'s own mpirun" in line
    assert not list(tmp_path.iterdir())
