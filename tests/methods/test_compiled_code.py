"""The compile cache sees changes in a function's own file and the kernel, and nowhere else."""

import ast
from pathlib import Path

import parallelgp.methods


def test_compiled_code_uses_nothing_that_the_cache_does_not_watch():
    checked = 0
    for path in Path(parallelgp.methods.__file__).parent.rglob("*.py"):
        statements = ast.parse(path.read_text()).body
        unwatched = set()
        for statement in statements:
            if isinstance(statement, ast.ImportFrom):
                module = statement.module
                if module.startswith("parallelgp") and not module.startswith("parallelgp.kernel"):
                    unwatched |= {alias.asname or alias.name for alias in statement.names}
            elif isinstance(statement, ast.Assign) and names_in(statement.value) & unwatched:
                unwatched |= names_in(*statement.targets)
            elif isinstance(statement, ast.FunctionDef) and (
                names_in(*statement.decorator_list) & {"compiled", "subroutine", "emitted"}
            ):
                assert not names_in(*statement.body) & unwatched, f"{path}: {statement.name}"
                checked += 1
    assert checked >= 3


def names_in(*trees):
    return {node.id for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Name)}
