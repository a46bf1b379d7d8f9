import pytest

from tests.commands import TRAIN, assert_refused, python

FAULTY_RUN = """
import sys
from parallelgp.cli.main import main
from parallelgp.engine.search import Search

advance = Search.advance
def fail_on_one_rank(search):
    if search.generation == 2 and search.layout.world.rank == {rank}:
        raise {error}
    advance(search)
Search.advance = fail_on_one_rank
sys.exit(main(["train", "--generations", "1000000"]))
"""


@pytest.mark.parametrize(
    ("rank", "error", "report"),
    [
        (2, "KeyError('planted')", "error on rank 2: KeyError('planted')"),
        (0, "MemoryError", "error on rank 0: out of memory"),
        (0, "BrokenPipeError", ""),
    ],
)
def test_an_exception_on_one_rank_ends_the_job(rank, error, report, tmp_path):
    result = python("-c", FAULTY_RUN.format(rank=rank, error=error), ranks=3, cwd=tmp_path)
    assert result.returncode == 1
    assert report in result.stderr
    assert result.stderr.count("parallelgp: error") == bool(report)


def test_a_launcher_that_does_not_match_the_library_is_refused(tmp_path):
    result = python(*TRAIN, cwd=tmp_path, env={"OMPI_COMM_WORLD_SIZE": "4"})
    assert_refused(result, "4 ranks were started, but")
    assert not list(tmp_path.iterdir())


def test_one_process_loads_neither_mpi_nor_scikit_learn(tmp_path):
    script = """
import sys
sys.modules["mpi4py"] = sys.modules["sklearn"] = None
from parallelgp.cli.main import main
sys.exit(main(["train", "--generations", "1"]))
"""
    result = python("-c", script, cwd=tmp_path)
    assert (result.returncode, result.stderr) == (0, "")
