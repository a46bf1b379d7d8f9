import os
import re
import shutil
import tempfile
from pathlib import Path

import pytest

import parallelgp
from parallelgp.kernel import compiler, interpreter, randomness
from parallelgp.methods import load_method
from tests.commands import TRAIN, files_under, python

CALLEE = """
from parallelgp.kernel.compiler import subroutine
@subroutine
def answer():
    return 1
"""
CALLER = """
from numba import types
from parallelgp.kernel.callee import answer
from parallelgp.kernel.compiler import compiled
@compiled(types.int64)
def ask():
    return answer()
print(ask(), "loaded" if ask.stats.cache_hits else "compiled")
"""


def test_the_cache_is_reused_but_never_stale_and_never_in_the_install(tmp_path):
    install, cache = tmp_path / "install", tmp_path / "cache"
    ignored = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(parallelgp.__file__).parent, install / "parallelgp", ignore=ignored)
    callee = install / "parallelgp/kernel/callee.py"
    callee.write_text(CALLEE)
    (install / "caller.py").write_text(CALLER)

    def run():
        before = files_under(install)
        env = {"NUMBA_CACHE_DIR": str(cache)}
        result = python("-B", "-c", "import caller", cwd=install, env=env)
        assert (result.stderr, files_under(install)) == ("", before)
        return result.stdout.strip()

    assert [run(), run()] == ["1 compiled", "1 loaded"]
    dates = callee.stat()
    callee.write_text(CALLEE.replace("1", "2"))
    os.utime(callee, ns=(dates.st_atime_ns, dates.st_mtime_ns))
    assert run() == "2 compiled"
    for path in cache.rglob("*.nbc"):
        os.truncate(path, 100)
    assert run() == "2 compiled"


OWN = """
import sys
import numpy as np
from parallelgp import make_primitive
from parallelgp.kernel.machine import tree_values
from parallelgp.kernel.tiles import to_tiles
from parallelgp.kernel.trees import leaf_trees
from parallelgp.kernel.vocabulary import Vocabulary
for factor in map(float, sys.argv[1:]):
    vocabulary = Vocabulary([make_primitive("f", lambda a: a * factor)])
    tree = leaf_trees(np.arange(1), 2)
    tree[0, 1] = (vocabulary.chosen[0], 2, 0, 0, 0)
    print("value", tree_values(tree, to_tiles(np.ones((1, 1))), vocabulary)[0, 0, 0])
"""


def cache_without(module, folder):
    """Only one file's code is missing from this cache, since compiling all of it is slow."""
    load_method("terms")
    (folder / "parallelgp").mkdir()
    for each in compiler.cache_root().iterdir():
        if each.name != compiler._digest(module.__file__):
            (folder / "parallelgp" / each.name).symlink_to(each)
    return {"NUMBA_CACHE_DIR": str(folder), "NUMBA_DEBUG_CACHE": "1"}


def test_own_primitives_of_one_name_are_each_compiled_once(tmp_path):
    env = cache_without(interpreter, tmp_path)
    python("-c", OWN, 2, env=env)
    out = python("-c", OWN, 3, 2, 3, env=env).stdout
    assert re.findall("value (.*)", out) == ["3.0", "2.0", "3.0"]
    assert out.count("data saved to") == 1


@pytest.fixture
def fallback(tmp_path, monkeypatch):
    """The home is a file, in which not even root can make a folder."""
    (tmp_path / "home").touch()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    return tmp_path / f"parallelgp-{os.getuid()}"


def test_an_unwritable_home_gives_a_private_temporary_cache(fallback):
    assert compiler.cache_root.__wrapped__() == fallback
    assert fallback.stat().st_mode & 0o777 == 0o700


def test_a_temporary_cache_that_others_can_write_is_refused(fallback):
    fallback.mkdir()
    fallback.chmod(0o777)
    with pytest.raises(PermissionError, match="NUMBA_CACHE_DIR"):
        compiler.cache_root.__wrapped__()


def test_one_rank_of_a_node_compiles_and_the_others_load(tmp_path):
    env = cache_without(randomness, tmp_path)
    result = python(*TRAIN, "--stop-after", 0, ranks=3, cwd=tmp_path, env=env)
    assert result.returncode == 0, result.stderr
    compiled_files = list(tmp_path.glob(f"*/{compiler._digest(randomness.__file__)}/*/*.nbc"))
    assert result.stdout.count("data saved to") == len(compiled_files) > 0
