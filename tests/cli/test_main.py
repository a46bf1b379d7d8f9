import pytest

import parallelgp
from parallelgp.cli.main import COMMANDS
from tests.commands import python

LOADED = """
import atexit, sys
from parallelgp.cli.main import main
atexit.register(lambda: print(*sys.modules))
sys.exit(main(sys.argv[1:]))
"""


def loaded_by(*words):
    result = python("-c", LOADED, *words)
    assert result.returncode == 0, result.stderr
    return set(result.stdout.splitlines()[-1].split())


def test_the_version_is_the_packages():
    result = python("-m", "parallelgp", "--version")
    assert (result.returncode, result.stdout) == (0, f"parallelgp {parallelgp.__version__}\n")


@pytest.mark.parametrize("words", [["--help"], ["predict", "--help"]])
def test_help_loads_only_the_commands_that_it_describes(words):
    modules = loaded_by(*words)
    commands = [name for name in COMMANDS if f"parallelgp.cli.{name}" in modules]
    assert commands == (words[:-1] or list(COMMANDS))
    assert "numpy" not in modules


def test_a_warm_run_does_not_ready_numbas_compiler(tmp_path):
    for folder in "cold", "warm":
        modules = loaded_by("train", "--stop-after", 1, "--out", tmp_path / folder)
    assert "numba" in modules
    assert not {"numba.np.arraymath", "scipy.linalg", "sklearn"} & modules
