"""The user's own primitives, as data: a name, an arity and a formula, all checked."""

import ast
import re
import warnings
from collections.abc import Iterable
from reprlib import repr as brief

from parallelgp.errors import InputError, suggestion
from parallelgp.expression.formula import LONGEST_FORMULA
from parallelgp.expression.intervals import is_total
from parallelgp.expression.primitives import BASE_FUNCTIONS, PARAMETERS, PRIMITIVES, Primitive

MAX_OWN = 32  # in one search or model
MAX_NESTING = 40
LARGEST_NUMBER = 1e38  # the search computes in float32
_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,31}")
_DEFINITION = re.compile(r"([^(]*)\(([^)]*)\)\s*=(.*)", re.DOTALL)
# These already mean something in a printed model.
_TAKEN = {*PRIMITIVES, *BASE_FUNCTIONS, *PARAMETERS, "missing", "score"}
_ALIASES = {"min": "minimum", "max": "maximum", "iflte": "if_le"}


def choose_primitives(spellings: Iterable[str]) -> list[Primitive]:
    """From names in the table, and definitions such as `ratio(a, b) = a / (1 + abs(b))`."""
    chosen = [_spelt(spelling) for spelling in spellings]
    own: dict[str, Primitive] = {}
    for primitive in chosen:
        if not primitive.is_built_in and own.setdefault(primitive.name, primitive) != primitive:
            raise InputError(f"two primitives are called {primitive.name!r}; rename one")
    if len(own) > MAX_OWN:
        raise InputError(f"{len(own)} primitives are defined; the limit is {MAX_OWN}")
    return chosen


def define(name: str, arity: int, formula: str) -> Primitive:
    """Its formula is written afresh from the checked syntax tree, so no other text gets through."""
    check_signature(name, arity)
    try:
        tree = _parsed(formula)
        formula = ast.unparse(tree)
        total = is_total(formula, arity)  # which also refuses all that a formula cannot contain
    except ValueError as error:
        raise InputError(f"primitive {name!r}: {error}") from None
    used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    for number, parameter in enumerate(PARAMETERS[:arity], 1):
        if parameter not in used:
            raise InputError(f"primitive {name!r} ignores its argument {number}; remove it")
    return Primitive(name, arity, formula, total=total)


def check_signature(name: str, arity: int) -> None:
    if not isinstance(name, str) or not _NAME.fullmatch(name):
        raise InputError(
            f"{brief(name)} cannot name a primitive; use up to 32 of A-Z a-z 0-9 _, a letter first"
        )
    if name in _TAKEN:
        raise InputError(f"{name!r} already has a meaning; give your primitive another name")
    if not 1 <= arity <= len(PARAMETERS):
        raise InputError(
            f"primitive {name!r} takes {brief(arity)} arguments; give it 1 to {len(PARAMETERS)}"
        )


def _spelt(spelling: str) -> Primitive:
    if spelling in PRIMITIVES:
        return PRIMITIVES[spelling]
    if not (parts := _DEFINITION.fullmatch(spelling)):
        is_name = spelling.isidentifier()
        cure = suggestion(spelling, PRIMITIVES) if is_name else "define one as f(a,b)=a*abs(b)"
        raise InputError(f"there is no primitive {brief(spelling)}; {cure}")
    name, parameters = parts[1].strip(), tuple(map(str.strip, parts[2].split(",")))
    if parameters != PARAMETERS[: len(parameters)]:
        raise InputError(f"call the arguments of primitive {brief(name)} a, b, c and d, in order")
    return define(name, len(parameters), parts[3])


def _parsed(formula: str) -> ast.expr:
    """With decimal numbers, and the base functions under their own names."""
    if len(formula) > LONGEST_FORMULA:
        raise ValueError(f"a formula may have at most {LONGEST_FORMULA} characters")
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(formula.strip(), mode="eval").body
    except (SyntaxError, RecursionError, MemoryError):
        raise ValueError(f"{brief(formula)} is not a formula") from None
    level: list[ast.AST] = [tree]
    for _ in range(MAX_NESTING):
        for node in level:
            if isinstance(node, ast.Name):
                node.id = _ALIASES.get(node.id, node.id)
            elif isinstance(node, ast.Constant) and isinstance(node.value, int | float):
                if node.value > LARGEST_NUMBER:
                    raise ValueError(f"a formula's numbers may be at most {LARGEST_NUMBER:g}")
                node.value = float(node.value)
        level = [child for node in level for child in ast.iter_child_nodes(node)]
    if level:
        raise ValueError(f"a formula may be nested at most {MAX_NESTING} deep")
    return tree
