"""A model's steps, from its inputs to its answers, as instructions for the interpreter."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial, reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from parallelgp.expression.nodes import Input, Number
from parallelgp.model.export.steps import Step, Steps
from parallelgp.model.model import Model
from parallelgp.model.quick.arithmetic import LANES
from parallelgp.model.quick.feeds import Feed
from parallelgp.model.quick.interpreter import CALL, INSTRUCTION, LOAD, OPCODES, STORE, interpreter
from parallelgp.model.quick.ufuncs import numpy_loop

TILE_ROWS = 256
TILE_VALUES = 1 << 15  # a wide model gets shorter tiles, to stay in the cache
LINE = 64  # bytes. Slots lie a line apart: NumPy may take touching arrays for overlapping ones
LARGEST = float(np.finfo(np.float64).max)


def _scores(steps: Steps, _: Model) -> list[Step]:
    """This and the next two are `rule.py`, in steps."""
    do, lowest, largest = steps.operation, steps.number(-LARGEST), steps.number(LARGEST)
    return [do("minimum", do("if_le", lowest, x, x, lowest), largest) for x in steps.scores]


def _answers(steps: Steps, model: Model) -> list[Step]:
    do, winner, (best, *others) = steps.operation, steps.number(0), _scores(steps, model)
    for label, score in enumerate(others, 1):
        winner = do("if_le", score, best, winner, steps.number(label))
        best = do("maximum", best, score)
    if model.threshold is None:
        return [winner]
    return [do("if_le", steps.number(model.threshold), best, winner, steps.number(-1))]


def _probabilities(steps: Steps, model: Model) -> list[Step]:
    do, scores = steps.operation, _scores(steps, model)
    best = reduce(partial(do, "maximum"), scores)
    odds = [do("exp", do("-", score, best)) for score in scores]
    total = reduce(partial(do, "+"), odds)
    return [do("/", each, total) for each in odds]


OUTCOMES: dict[str, Callable[[Steps, Model], list[Step]]] = {
    "scores": _scores,
    "answers": _answers,
    "probabilities": _probabilities,
}


class Program:
    def __init__(self, model: Model, outcome: str) -> None:
        steps = Steps(model)
        results = OUTCOMES[outcome](steps, model)
        assembler = _Assembler(model, steps.leading_to(results), results)
        self._width, self._n_slots = len(results), assembler.n_slots
        self._tile = min(TILE_ROWS, LANES * max(2, TILE_VALUES // LANES // self._n_slots))
        self._slot_bytes = 8 * self._tile + LINE
        self._instructions = np.array(list(assembler.instructions(self._slot_bytes)), INSTRUCTION)
        self._run = partial(interpreter(), self._instructions.ctypes.data, len(self._instructions))

    def __call__(self, feed: Feed) -> NDArray[np.float64]:
        """A row of results for each row. Threads may call it at the same time."""
        results = np.empty((feed.n_rows, self._width))
        scratch = np.empty(self._n_slots * self._slot_bytes + LINE, np.uint8)
        aligned = (scratch.ctypes.data + LINE) // LINE * LINE
        columns, out = feed.columns.ctypes.data, results.ctypes.data
        self._run(columns, aligned, self._tile, feed.n_rows, out, self._width)
        return results


class _Assembler:
    """Gives each value a slot, which is free again after the value's last use."""

    def __init__(self, model: Model, steps: Sequence[Step], results: Sequence[Step]) -> None:
        self._model = model
        self._columns = {source: position for position, source in enumerate(model.inputs)}
        self._uses = Counter([*results, *(each for step in steps for each in step.operands)])
        self._slots: dict[Step, int] = {}
        self._free: list[int] = []
        self._lines: list[tuple[int, int, list[int], tuple[int, ...], float]] = []
        self.n_slots = 0
        # A product with a number, if only one sum needs it, is taken in that sum's instruction.
        self._folded = {
            step.operands[1]
            for step in steps
            if step.operation == "+"
            and step.operands[1].operation == "*"
            and step.operands[1].operands[0].number is not None
            and self._uses[step.operands[1]] == 1
        }
        for step in steps:
            if step.operands and step not in self._folded:
                self._compute(step)
        for position, step in enumerate(results):
            self._lines.append((STORE, 0, self._take([step]), (position,), 0.0))

    def instructions(self, slot_bytes: int) -> Iterator[tuple[Any, ...]]:
        for code, result, slots, words, number in self._lines:
            operands = (*(slot * slot_bytes for slot in slots), *words, 0, 0, 0, 0)
            yield code, result * slot_bytes, *operands[:4], number

    def _compute(self, step: Step) -> None:
        name, operands = step.operation, list(step.operands)
        if operands[-1] in self._folded:
            name, operands = "+*", [operands[0], *operands[1].operands]
        number, words = 0.0, tuple[int, ...]()
        for position, operand in enumerate(operands):
            letters = "abc"[:position] + "k" + "abc"[position : len(operands) - 1]
            if operand.number is not None and (name, letters) in OPCODES:
                number, code = operand.number, OPCODES[name, letters]
                del operands[position]
                self._release(operand)
                break
        else:
            code = OPCODES.get((name, "abcd"[: len(operands)]), CALL)
            words = numpy_loop(name) if code == CALL else ()
        slots = self._take(operands)
        self._lines.append((code, self._place(step), slots, words, number))

    def _take(self, operands: Sequence[Step]) -> list[int]:
        """Their slots. Numbers and inputs are fetched only now, so as to hold few at a time."""
        for step in operands:
            if step in self._slots:
                continue
            if step.number is not None:
                self._lines.append((OPCODES["number", "k"], self._place(step), [], (), step.number))
            elif step.source:
                self._load(step.source, self._place(step))
        slots = [self._slots[step] for step in operands]
        for step in operands:
            self._release(step)
        return slots

    def _load(self, source: Input, slot: int) -> None:
        self._lines.append((LOAD, slot, [slot], (self._columns[source],), 0.0))
        if isinstance(source, Number):
            self._lines.append((OPCODES["filled", "ak"], slot, [slot], (), source.fill))
        elif source.column not in self._model.text_columns:
            self._lines.append((OPCODES["missing", "a"], slot, [slot], (), 0.0))

    def _place(self, step: Step) -> int:
        if not self._free:
            self._free.append(self.n_slots)
            self.n_slots += 1
        self._slots[step] = self._free.pop()
        return self._slots[step]

    def _release(self, step: Step) -> None:
        self._uses[step] -= 1
        if not self._uses[step] and step in self._slots:
            self._free.append(self._slots.pop(step))
