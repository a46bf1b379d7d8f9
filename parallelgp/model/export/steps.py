"""A model as single operations, for the exports that cannot define functions: SQL and ONNX."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum

from parallelgp.expression.evaluate import evaluator
from parallelgp.expression.nodes import Call, Constant, Expression, Input
from parallelgp.model.export.expansion import Operand, expand
from parallelgp.model.forms.decision import Arithmetic, firing_scores
from parallelgp.model.model import Model


class Sign(IntEnum):
    """What is sure of a value, unless it is NaN."""

    ANY = 0
    NOT_NEGATIVE = 1
    POSITIVE = 2


@dataclass(slots=True, eq=False, repr=False)
class Step:
    operation: str
    """One of `expansion.py`, or "number" or "input"."""
    operands: tuple[Step, ...] = ()
    number: float | None = None
    source: Input | None = None
    sign: Sign = Sign.ANY

    @property
    def may_divide_by_zero(self) -> bool:
        """Only then can the sign of a zero change a score."""
        return self.operation == "/" and self.operands[1].sign < Sign.POSITIVE


class Steps:
    """The operations of `predict`, in its order. One that is repeated is a single step."""

    def __init__(self, model: Model) -> None:
        self._steps: dict[object, Step] = {}
        self._inputs = {source: self._operand(self._input(source)) for source in model.inputs}
        terms = [self._operand(self._expression(term)) for term in model.terms]
        self.terms: list[Step] = [term.value for term in terms]
        totals = [score.total(terms) for score in model.scores]
        self.scores: list[Step] = [
            total.value if isinstance(total, Operand) else self.number(total) for total in totals
        ]
        if model.firing:
            steps = Arithmetic(self.operation, self.number, self._input)
            self.scores = firing_scores(model.firing, len(model.classes), self.terms, steps)

    def number(self, value: float) -> Step:
        if (key := float(value).hex()) not in self._steps:  # 0.0 and -0.0 are two
            sign = Sign.POSITIVE if value > 0 else Sign.NOT_NEGATIVE if value == 0 else Sign.ANY
            self._steps[key] = Step("number", number=float(value), sign=sign)
        return self._steps[key]

    def operation(self, name: str, *operands: Step) -> Step:
        if name == "negative":
            return self.operation("*", self.number(-1.0), *operands)
        if name in "+*" and operands[0] is self.number(-0.0 if name == "+" else 1.0):
            return operands[1]
        step = Step(name, operands, sign=_sign(name, operands))
        return self._steps.setdefault((name, operands), step)

    def leading_to(self, results: Iterable[Step]) -> list[Step]:
        """The steps that `results` need, each after its operands."""
        needed = set(results)
        for step in reversed(self._steps.values()):
            if step in needed:
                needed.update(step.operands)
        return [step for step in self._steps.values() if step in needed]

    def _input(self, source: Input) -> Step:
        return self._steps.setdefault(source, Step("input", source=source))

    def _operand(self, step: Step) -> Operand:
        return Operand(step, self.operation, self.number)

    def _expression(self, expression: Expression) -> Step:
        if isinstance(expression, Constant):
            return self.number(expression.value)
        if isinstance(expression, Call):
            arguments = [*map(self._expression, expression.arguments)]
            return expand(expression.primitive, arguments, self.operation, self.number)
        return evaluator(expression, lambda source: source)(self._inputs).value


def _sign(name: str, operands: tuple[Step, ...]) -> Sign:
    signs = [operand.sign for operand in operands]
    if name == "maximum" or (name == "+" and min(signs) >= Sign.NOT_NEGATIVE):
        return max(signs)
    is_square = name == "*" and operands[0] is operands[1]
    return Sign.NOT_NEGATIVE if is_square or name in ("abs", "sqrt", "exp") else Sign.ANY
