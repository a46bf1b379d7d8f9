"""Models that are hard to export, each with columns to try it on."""

import itertools
import math
from random import Random

from parallelgp.expression.formula import BASE_FUNCTIONS, PARAMETERS
from parallelgp.expression.nodes import Call, Constant, Equals, Leaf, Missing, Number, call
from parallelgp.expression.primitives import PRIMITIVES, Primitive
from parallelgp.model.model import Model, Score
from parallelgp.model.parsing import MAX_DEPTH
from tests.model.examples import (
    AWKWARD,
    CLINIC,
    CLINIC_ROWS,
    X,
    Y,
    grid,
    one_term_model,
    random_example,
)
from tests.model.rules import RULE_CASES

WORDS = [word for word in AWKWARD if "\0" not in word]
OWN_PRIMITIVES = [
    *(
        Primitive(name, arity, f"{name}({', '.join(PARAMETERS[:arity])})")
        for name, arity in BASE_FUNCTIONS.items()
    ),
    Primitive("log", 1, "log(1.0 + abs(a))"),
    Primitive("hypot", 2, "abs(a) + abs(b)"),
    Primitive("min", 3, "minimum(c, minimum(b, a))"),
    Primitive("double", 1, "2.0 * a"),
    Primitive("lambda", 4, "if_le(a, -b, if_le(c, 0.5, a, 1.0), -(d - 1e-07)) * 3.0"),
    Primitive("predict", 2, "-(a * a)"),
    Primitive("np", 1, "1.0 / a * a"),
    Primitive("select", 1, "a + 1.0 / 0.0 * -2.0"),
    Primitive("missing", 1, "0.25"),
    Primitive("a b */ 'β'\n", 2, "b - a", infix="-"),
]
EDGES = [0.0, 1.0, -1.0, 0.5, 3.0, -800.0, 800.0]


def one_score_each(terms, columns=("x", "y"), text=()):
    """Each term is the score of a class, after a class that scores 0."""
    scores = (Score(0.0), *(Score(0.0, ((index, 1.0),)) for index in range(len(terms))))
    classes = tuple(range(len(scores)))
    return Model(classes, "label", tuple(columns), frozenset(text), tuple(terms), scores)


def edges_of(primitives):
    """Arguments include zeros of either sign, infinities and NaN. Each result is a score."""
    u, v = (Leaf(Number(name, 0.0)) for name in "uv")
    a, b = call("div", X, u), call("div", Y, v)
    terms = [Call(each, (a, b, Y, a)[: each.arity]) for each in primitives]
    terms += [call("div", Constant(2.0), term) for term in terms]
    bounded = [call("max", call("min", term, Constant(4.0)), Constant(-4.0)) for term in terms]
    columns = grid(x=EDGES, u=[1.0, -1.0, 0.0], y=EDGES[:3], v=[1.0, -1.0, 0.0])
    return one_score_each(bounded, columns), columns


def scores_that_are_not_finite():
    cells = [-1.0, 0.0, 1.0]
    scores = (Score(0.0, ((0, 1.0),)), Score(0.0, ((1, 1.0),)), Score(0.0, ((0, 1.0), (1, 1.0))))
    terms = call("div", X, Constant(0.0)), call("mul", Leaf(Y.input, 1e300), Constant(1e300))
    return Model(("a", "b", "c"), "label", ("x", "y"), frozenset(), terms, scores), grid(
        x=cells, y=cells
    )


def ties_that_need_every_rounding():
    """The scores are equal in float64, but not with decimals, fused operations or another order."""
    terms = (Leaf(X.input, 0.1, 1.7e9), Y)
    x = [1.7e9 + step / 7 for step in range(1, 60)]
    y = [0.3 + 0.7 * (0.1 * (cell - 1.7e9)) for cell in x]
    scores = (Score(0.0, ((1, 1.0),)), Score(0.3, ((0, 0.7),)), Score(0.0, ((1, 1.0),)))
    model = Model(("first", "second", "third"), "label", ("x", "y"), frozenset(), terms, scores)
    return model, {"x": x * 2, "y": y + [math.nextafter(cell, 0) for cell in y]}


def constants_that_are_neutral_in_float32():
    terms = Leaf(X.input, 1e50, 3e-50), call("mul", Constant(1e9), Leaf(Y.input, 1 + 1e-9))
    scores = Score(0.0), Score(0.0, ((0, 1.0),)), Score(-1e9 - 0.5, ((1, 1.0),))
    model = Model(("a", "b", "c"), "label", ("x", "y"), frozenset(), terms, scores)
    return model, grid(x=[1e-50, 5e-50], y=[0.0, 1.0])


def awkward_words():
    """Every word is a numeric column, a category and a label, and decides a row."""
    terms = [Leaf(Number(word, 0.0)) for word in WORDS] + [
        Leaf(Equals("c", word)) for word in WORDS
    ]
    count = len(WORDS)
    scores = tuple(Score(0.0, ((index, 1.0), (count + index, 1.0))) for index in range(count))
    columns = {word: [1.0 * (word == other) for other in WORDS] + [None] * count for word in WORDS}
    columns["c"] = [None] * count + WORDS
    return Model(
        tuple(WORDS), "*/ %\n", tuple(columns), frozenset("c"), tuple(terms), scores
    ), columns


def gaps():
    inputs = [Number("x", 2.5), Missing("x"), Missing("c"), Equals("c", "red")]
    columns = grid(x=[None, math.nan, math.inf, -math.inf, -1.0], c=[None, "", "red", "Red", "new"])
    return one_score_each([*map(Leaf, inputs)], columns, "c"), columns


def deep():
    term = Leaf(X.input, 2.0, 1.0)
    for name in itertools.islice(itertools.cycle(["sub", "max", "tanh", "div"]), MAX_DEPTH - 1):
        term = call(name, *(Y, term)[-PRIMITIVES[name].arity :])
    return one_term_model(term), grid(x=[-2.0, 0.5, 3.0], y=[-1.5, 0.0, 0.7])


def large():
    """Over 1,000 nodes, and 26 classes that each weigh about half of the terms."""
    random, names = Random(0), [f"x{number}" for number in range(16)]
    total = [primitive for primitive in PRIMITIVES.values() if primitive.total]

    def term(depth):
        if not depth:
            return Leaf(Number(random.choice(names), 0.0), 0.25, round(random.gauss(), 2))
        primitive = random.choice(total)
        return Call(primitive, tuple(term(depth - 1) for _ in range(primitive.arity)))

    terms = tuple(term(3) for _ in range(100))
    scores = tuple(
        Score(
            0.5, tuple((index, round(random.gauss(), 3)) for index in random.sample(range(100), 50))
        )
        for _ in range(26)
    )
    model = Model(
        tuple("ABCDEFGHIJKLMNOPQRSTUVWXYZ"), "letter", tuple(names), frozenset(), terms, scores
    )
    return model, {name: [random.gauss(0, 4) for _ in range(50)] for name in names}


def long_sum():
    terms = tuple(Leaf(X.input, centre=index / 8) for index in range(1100))
    weights = tuple((index, (-1.0) ** index / 4) for index in range(1100))
    scores = (Score(0.0, ((0, 1.0),)), Score(-16.0, weights))
    return Model((0, 1), "y", ("x",), frozenset(), terms, scores), {"x": [0.3, 1e9, -4.0]}


def no_terms():
    scores = (Score(0.0), Score(0.5))
    return Model((False, True), "y", ("x",), frozenset(), (), scores), {"x": [1.0, None, 3.0]}


def random_case(seed):
    return random_example(Random(seed), 6, 40, OWN_PRIMITIVES, WORDS)


CASES = {
    "clinic": lambda: (CLINIC, CLINIC_ROWS),
    "table_primitives": lambda: edges_of(PRIMITIVES.values()),
    "own_primitives": lambda: edges_of(OWN_PRIMITIVES),
} | {
    case.__name__: case
    for case in (
        *(scores_that_are_not_finite, ties_that_need_every_rounding, awkward_words, gaps),
        *(deep, large, long_sum, no_terms, constants_that_are_neutral_in_float32),
        *RULE_CASES,
    )
}
