"""What the exports with variables and functions share: Python, SymPy and C."""

from abc import abstractmethod
from collections.abc import Iterator

from parallelgp.expression.nodes import Expression, Input
from parallelgp.expression.primitives import PARAMETERS, Primitive
from parallelgp.expression.printing import (
    Printed,
    applied,
    arithmetic_sign,
    atom,
    base_function,
    primitives_in,
    wrapped,
)
from parallelgp.model.export.expansion import FormulaNotation
from parallelgp.model.export.names import Names
from parallelgp.model.forms.decision import Arithmetic, firing_scores
from parallelgp.model.model import Model

LONGEST_OPERAND = (
    160  # characters; a longer one gets a name, as compilers limit how deep code nests
)
INDENT = "    "


class CodeNotation(FormulaNotation):
    """Collects in `lines` the statements that the expressions it has printed rely on.

    Whatever is named after a user's word has a prefix, x_ or f_, that nothing else has.
    """

    product_gap = " "
    assignment = "{} = {}"
    statement_end = ""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.lines: list[str] = []
        self.variables: dict[Input, str] = {}
        self.names = Names()
        self.function_names = {
            primitive: self.names.identifier(f"f_{primitive.name}")
            for primitive in primitives_in(model.terms)
            if not (arithmetic_sign(primitive) or base_function(primitive))
        }

    @abstractmethod
    def definition(self, name: str, parameters: tuple[str, ...], body: Printed) -> str: ...

    def definitions(self) -> Iterator[str]:
        """A function for each primitive that is more than one operation."""
        for primitive, name in self.function_names.items():
            parameters = PARAMETERS[: primitive.arity]
            body = self.formula(primitive, [*map(atom, parameters)])
            yield self.definition(name, parameters, body)

    def assign(self, hint: str, value: object) -> str:
        """Give `value` a new name."""
        name = self.names.identifier(hint)
        self.lines.append(self.assignment.format(name, value) + self.statement_end)
        return name

    def assign_terms(self) -> list[Printed]:
        return [
            atom(self.assign(f"t{number}", self.expression(term)))
            for number, term in enumerate(self.model.terms, start=1)
        ]

    def scores(self, terms: list[Printed]) -> list[Printed]:
        model = self.model
        if not model.firing:
            return [
                self.weighted_sum(score.bias, [(w, terms[i]) for i, w in score.summands])
                for score in model.scores
            ]
        code = Arithmetic(
            self.operation,
            lambda value: atom(self.number(value)),
            lambda source: atom(self.input(source)),
            lambda hint, value: atom(self.assign(f"{hint}_{len(self.lines)}", value)),
        )
        return firing_scores(model.firing, len(model.classes), terms, code)

    def assign_scores(self, terms: list[Printed]) -> None:
        """To the array `score`. A long sum takes several statements."""
        for index, total in enumerate(self.scores(terms)):
            name = f"score[{index}]"
            statements = wrapped(f"{name} = ", total.parts, f"{name} = {name} ")
            self.lines += [statement + self.statement_end for statement in statements]

    def number(self, value: float) -> str:
        return repr(float(value))

    def input(self, source: Input) -> str:
        return self.variables[source]

    def function(self, primitive: Primitive, arguments: tuple[Expression, ...]) -> Printed:
        operands = (*map(self.expression, arguments),)
        if base := base_function(primitive):
            return self.base(base, operands)
        return applied(self.function_names[primitive], operands)

    def expression(self, expression: Expression) -> Printed:
        printed = super().expression(expression)
        if len(str(printed)) > LONGEST_OPERAND:
            return atom(self.assign(f"part{len(self.lines)}", printed))
        return printed
