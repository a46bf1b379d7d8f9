"""Models in the form of rules, each with columns to try it on."""

import itertools
import math
from random import Random

from parallelgp.expression.nodes import Constant, Equals, Leaf, Missing, Number, call
from parallelgp.model.forms.firing import Bound, Cell, Detector, Firing, Override, firing_model
from parallelgp.model.forms.fuzzy import Clause, FuzzyRules, fuzzy_model
from parallelgp.model.model import Model, Score
from tests.model.examples import X, Y, grid

RED = Equals("colour", "red")


def blank(classes, columns=("x", "y", "colour")):
    text = frozenset({"colour"}.intersection(columns))
    return Model(tuple(classes), "label", tuple(columns), text, (), (Score(0.0),) * len(classes))


def three_cells(abstains=False, sharpness=1.5):
    """Its rows divide by zero, and one cell is bounded by a column that nothing else reads."""
    ratio, not_red = call("div", X, Y), Bound(RED, high=0.5)
    rules = Detector(0, Leaf(X.input, centre=1.0), 0.9), Detector(1, ratio, 2 / 3)
    cells = (
        Cell(
            (*rules, Detector(2, Y, 0.9)), (Override((0, 1), 2),), (not_red, Bound(X.input, -2.0))
        ),
        Cell(
            (Detector(1, Y, 0.5), Detector(2, ratio, 1)), (), (not_red, Bound(X.input, high=-2.0))
        ),
        Cell((Detector(2, Constant(1.0), 1.0),), (), (Bound(RED, 0.5),)),
    )
    model = firing_model(blank(["a", "b c", "AND"]), Firing(cells, abstains, sharpness))
    return model, grid(
        x=[-3.0, -2.0, -1.0, 0.0, 0.5, 2.0], y=[-1.0, 0.0, 1.0, None], colour=["red", "new", None]
    )


def abstaining():
    return three_cells(abstains=True)


def extreme_outputs():
    """Each output takes huge, tiny, infinite and undefined values."""
    outputs = [call("div", *(Leaf(Number(name, 0.0)) for name in pair)) for pair in ("xu", "yv")]
    detectors = (Detector(label, output, 0.0) for label, output in enumerate(outputs, start=1))
    cells = [-1e300, math.nextafter(-1e300, 0), -2e-300, -1e-300, 0.0, 1.0]
    columns = grid(x=cells, u=[0.0, 1.0], y=cells, v=[0.0, 1.0])
    return firing_model(
        blank([7, 8, 9], columns), Firing((Cell(tuple(detectors)),), False, 0.01)
    ), columns


def many_rules(n_classes=26, n_cells=8, n_rows=400):
    """Most rows with a conflict have an override."""
    random, names = Random(0), [f"x{number}" for number in range(16)]
    columns = {name: [random.uniform(0, n_cells) for _ in range(n_rows)] for name in names}
    edges, cells = [-math.inf, *range(1, n_cells), math.inf], []
    for low, high in itertools.pairwise(edges):
        pairs = [random.sample(names, 2) for _ in range(n_classes)]
        detectors = (
            Detector(
                k,
                call("sub", call("div", *(Leaf(Number(n, 0.0)) for n in pair)), Constant(3.0)),
                random.random(),
            )
            for k, pair in enumerate(pairs)
        )
        patterns = {
            tuple(k for k, (a, b) in enumerate(pairs) if columns[a][row] / columns[b][row] >= 3)
            for row in range(n_rows)
            if low < columns["x0"][row] <= high and row % 4
        }
        overrides = (Override(p, random.randrange(n_classes)) for p in sorted(patterns) if p[1:])
        cells.append(
            Cell(tuple(detectors), tuple(overrides), (Bound(Number("x0", 0.0), low, high),))
        )
    classes = [f"class{k}" for k in range(n_classes)]
    return firing_model(blank(classes, names), Firing(tuple(cells), abstains=True)), columns


def more_classes_than_bits():
    return many_rules(n_classes=60, n_cells=1, n_rows=16)


def fuzzy():
    x, y, about = X.input, Y.input, Equals("colour", "missing")
    by_class = (
        ((Clause(x, 1.5, 0.5), Clause(RED, 1.0, 0.7)), (Clause(y, -2.0, 1.0),)),
        ((Clause(RED, 0.0, 0.4), Clause(Missing("y"), 0.0, 2.0), Clause(x, -1.0, 1.1)),),
        ((Clause(about, 0.8, 0.3),), (Clause(Missing("y"), 1.0, 0.1), Clause(RED, 0.2, 1.0))),
    )
    columns = grid(x=[-1.2, 0.1, 1.4, 90.0], y=[-2.1, 40.0, None], colour=["red", "missing", None])
    return fuzzy_model(blank(["a", "b c", "AND"]), FuzzyRules(by_class, 0.5)), columns


RULE_CASES = (three_cells, abstaining, extreme_outputs, many_rules, more_classes_than_bits, fuzzy)
