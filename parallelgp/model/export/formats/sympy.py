"""A Python module of SymPy expressions, which it also predicts from. It needs NumPy too."""

from collections.abc import Iterable, Iterator
from string import Template
from textwrap import indent

from parallelgp.expression.nodes import Input, Number
from parallelgp.expression.printing import Printed, applied, atom, wrapped
from parallelgp.model.export.code import INDENT
from parallelgp.model.export.expansion import operations_of
from parallelgp.model.export.formats.python import PythonNotation, module_text
from parallelgp.model.export.names import Names, input_hint
from parallelgp.model.export.text import NOTATION
from parallelgp.model.model import Model

FUNCTIONS = {"abs": "sp.Abs", "minimum": "minimum", "maximum": "maximum", "if_le": "if_le"}

ABOUT = """It needs SymPy and NumPy.

SCORES maps each label to its score, a SymPy expression; the largest wins, the first on a tie.
TERMS lists the expressions that the scores weigh. SYMBOLS maps the name of each numeric column,
and each test such as [colour = red], to its symbol. The expressions are left unevaluated, to keep
the order of their operations: .doit() lets SymPy tidy one."""

FORMULA = [
    "values, known = symbol_values(columns), {}",
    "for index, expression in enumerate(SCORES.values()):",
    "    score[index] = compute(expression, values, known)",
]

EXPRESSIONS = Template('''\
$symbols

with sp.evaluate(False):
$expressions


def symbol_values(columns):
    """Each symbol's value on each row, with missing numbers filled in."""
$inputs
''')

EXTREME = Template("""\
def $name(a, b):
    return sp.Expr.__new__(sp.$kind, sp.sympify(a), sp.sympify(b))  # $kind(a, b) would sort them
""")

# A Piecewise would rewrite a condition that holds another, and change what it does with NaN.
IF_LE = '''\
class if_le(sp.Function):
    """c where a <= b, and d elsewhere. .rewrite(sp.Piecewise) spells it out."""

    @classmethod
    def eval(cls, a, b, c, d):
        if a.is_comparable and b.is_comparable:
            return c if a <= b else d

    def _eval_rewrite_as_Piecewise(self, a, b, c, d, **hints):
        return sp.Piecewise((c, a <= b), (d, True))

    def _eval_derivative(self, symbol):
        a, b, c, d = self.args
        return if_le(a, b, c.diff(symbol), d.diff(symbol))

    @staticmethod
    def _imp_(a, b, c, d):
        return np.where(a <= b, c, d)
'''

COMPUTE = '''\
def compute(expression, values, known):
    """In float64 and in the order written. lambdify would reorder sums and shorten constants."""

    def is_divisor(node):
        return node.is_Pow and node.exp == -1

    renamed = {sp.Abs: np.abs, sp.Min: np.minimum, sp.Max: np.maximum}
    waiting = [expression]
    while waiting:
        node = waiting.pop()
        if id(node) in known:
            continue
        if node.is_Atom:
            known[id(node)] = values[node] if node.is_Symbol else np.float64(node)
            continue
        parts = [part.base if is_divisor(part) else part for part in node.args]
        if unknown := [part for part in parts if id(part) not in known]:
            waiting += [node, *unknown]
            continue
        value, *others = [known[id(part)] for part in parts]
        if node.is_Add or node.is_Mul:
            for part, other in zip(node.args[1:], others):
                combine = np.add if node.is_Add else np.divide if is_divisor(part) else np.multiply
                value = combine(value, other)
        elif node.is_Pow:
            value = np.sqrt(value)
        else:
            function = renamed.get(node.func) or getattr(node, "_imp_", None)
            value = (function or getattr(np, node.func.__name__))(value, *others)
        known[id(node)] = value
    return known[id(expression)]
'''


def export(model: Model) -> str:
    notation = SympyNotation(model)
    helpers = [*notation.definitions()]
    operations = operations_of(model)
    for name, kind in (("minimum", "Min"), ("maximum", "Max")):
        if name in operations:
            helpers.append(EXTREME.substitute(name=name, kind=kind))
    if "if_le" in operations:
        helpers.append(IF_LE)
    names = _symbol_names(model)
    expressions = EXPRESSIONS.substitute(
        symbols=_display(
            "SYMBOLS = {",
            [f"{name!r}: sp.Symbol({name!r}, real=True)" for name in names.values()],
            "}",
        ),
        expressions=indent(_expressions(notation, names), INDENT),
        inputs=indent(_inputs(model, names), INDENT),
    )
    imports = "import numpy as np\nimport sympy as sp"
    return module_text(model, ABOUT, imports, FORMULA, [*helpers, expressions, COMPUTE])


class SympyNotation(PythonNotation):
    float_type = "sp.Float"

    def base(self, name: str, operands: tuple[Printed, ...]) -> Printed:
        return applied(FUNCTIONS.get(name, f"sp.{name}"), operands)


def _symbol_names(model: Model) -> dict[Input, str]:
    """A numeric column's own name, or a test as the text export prints it."""
    names = Names(model.fill_ins)
    return {
        source: str(source.column)
        if isinstance(source, Number)
        else names.new(NOTATION.input(source))
        for source in model.inputs
    }


def _expressions(notation: SympyNotation, names: dict[Input, str]) -> str:
    for source, name in names.items():
        notation.variables[source] = notation.assign(input_hint(source), f"SYMBOLS[{name!r}]")
    terms = notation.assign_terms()
    labels = notation.model.labels.tolist()
    scores = [
        _display(f"{label!r}: sp.Add(", summands, ")")  # flat, however long
        for label, summands in zip(labels, _summands(notation, terms), strict=True)
    ]
    lists = [_display("TERMS = [", terms, "]"), _display("SCORES = {", scores, "}")]
    return "\n".join([*notation.lines, *lists])


def _summands(notation: SympyNotation, terms: list[Printed]) -> Iterator[list[Printed]]:
    if notation.model.firing:
        yield from ([score] for score in notation.scores(terms))
    for score in notation.model.scores:
        summands = [notation.scaled(weight, terms[index]) for index, weight in score.summands]
        if score.bias or not summands:
            summands.insert(0, atom(notation.number(score.bias)))
        yield summands


def _inputs(model: Model, names: dict[Input, str]) -> str:
    notation = PythonNotation(model)
    notation.assign_inputs()
    values = [f"SYMBOLS[{name!r}]: {notation.input(source)}" for source, name in names.items()]
    return "\n".join([*notation.lines, _display("return {", values, "}")])


def _display(opening: str, items: Iterable[object], closing: str) -> str:
    """A list, dictionary or call, on one line if it is short."""
    texts = [*map(str, items)]
    if len(line := f"{opening}{', '.join(texts)}{closing}") < 80:
        return line
    lines = wrapped("", [f"{text}," for text in texts] or [""], "")
    return "\n".join([opening, indent("\n".join(lines), INDENT), closing])
