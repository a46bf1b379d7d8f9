"""Models for the tests: one written by hand, and random ones with rows to try them on."""

import itertools
import math

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

from parallelgp.expression.nodes import Call, Constant, Equals, Leaf, Missing, Number, call
from parallelgp.expression.primitives import PRIMITIVES
from parallelgp.model.model import Model, Score


def one_term_model(term, classes=("no", "yes")):
    """The second class's score is `term`, which may use the numeric columns x and y."""
    scores = (Score(0.0), Score(0.0, ((0, 1.0),)), *[Score(-1.0)] * (len(classes) - 2))
    return Model(classes, "label", ("x", "y"), frozenset(), (term,), scores)


def exported(model, format="python"):
    """The names that the model's Python or SymPy export defines."""
    names = {}
    exec(model.export(format), names)
    return names


X, Y = Leaf(Number("x", 0.0)), Leaf(Number("y", 0.0))
AGE, DOSE = Number("age", 40.0), Number("dose (mg)", 2.5)
CLINIC = Model(
    classes=("well", "ill", "very ill"),
    target="outcome",
    columns=("age", "height", "dose (mg)", "colour"),
    text_columns=frozenset({"colour"}),
    terms=(
        call("hypot", Leaf(AGE, 0.1, 50.0), Leaf(DOSE, centre=-1.0)),
        Leaf(Equals("colour", "red")),
        call("mul", Leaf(Missing("age")), call("max", Leaf(DOSE), Constant(3.0))),
    ),
    scores=(
        Score(0.0),
        Score(-4.0, ((0, 1.0), (1, -2.0))),
        Score(-9.5, ((0, 1.5), (1, 1.0), (2, 2.0))),
    ),
)
CLINIC_ROWS = {
    "age": [50.0, 50.0, None, 50.0],
    "dose (mg)": [1.0, 4.0, 4.0, 3.0],
    "colour": ["red", "mauve", "red", None],
}
CLINIC_LABELS = ["well", "ill", "very ill", "well"]  # the last is a tie

AWKWARD = [
    *("lambda", "np", "a b", "a_b", "a-b", "it's", '"""', "'''", "two\nlines", "back\\", "β", "é"),
    *(
        "t1",
        "t_1",
        "min",
        "missing",
        "score",
        "a",
        "1",
        "2x%",
        "$formula",
        "=1+1",
        "x]",
        "a, b = 1",
    ),
    *("\x1b[31m", "\u2028", "e\u0301", "nul\0", "x.y", "1e5", "columns"),
    *(
        "E",
        "</script>",
        "*/",
        "??/",
        "--",
        "007",
        "{0}",
        "prediction",
        "select",
        "x_a",
        "年齢",
        "😀",
    ),
]
PROPERTY = settings(
    derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)


def models_with_rows():
    randoms, n_terms = st.randoms(use_true_random=True), st.integers(0, 6)
    return st.builds(random_example, randoms, n_terms, st.sampled_from([1, 3, 21]))


def random_example(random, n_terms, n_rows, primitives=(), words=AWKWARD):
    """A model, which may also call `primitives`, and columns for it.

    Numbers come mostly from a few values, so that ties, zeros and overflow are common.
    """
    arithmetic = [PRIMITIVES[name] for name in ("add", "sub", "mul", "div")]
    choices = [*PRIMITIVES.values(), *arithmetic * 2, *primitives]

    def number():
        usual = [0.0, 1.0, 1.0, -1.0, -1.0, 2.0, -0.5, random.gauss(0, 3), random.gauss(0, 3)]
        return random.choice(usual if random.random() < 0.93 else [1e200, -1.7e9, 1e-9, -0.0])

    def expression(depth):
        if depth and random.random() < 0.8:
            primitive = random.choice(choices)
            return Call(primitive, tuple(expression(depth - 1) for _ in range(primitive.arity)))
        if random.random() < 0.15:
            return Constant(number())
        return Leaf(random.choice(inputs), number(), number())

    def score():
        indices = random.choices(range(len(terms)), k=random.randrange(6)) if terms else []
        return Score(number(), tuple((index, number()) for index in indices))

    names = random.sample(words, 5)
    numeric, text, categories = names[:3], names[3:], random.sample(words, 3)
    inputs = [Number(name, number()) for name in numeric] * 3 + [Missing(name) for name in names]
    inputs += [Equals(name, category) for name in text for category in categories[:2]]
    terms = tuple(expression(random.randrange(5)) for _ in range(n_terms))
    labels = random.choice([words, words, [-1, 7, 42], [False, True], [0.5, 2.0], [1, "a"]])
    classes = tuple(random.sample(labels, random.randint(2, min(len(labels), 10))))
    scores = tuple(score() for _ in classes)
    model = Model(classes, random.choice(words), tuple(names), frozenset(text), terms, scores)

    rows = range(n_rows)
    gaps = [None, math.nan, math.inf]
    columns = {name: [random.choice([number()] * 9 + gaps) for _ in rows] for name in numeric}
    columns |= {name: [random.choice([*categories, None]) for _ in rows] for name in text}
    return model, columns


def grid(**values):
    rows = itertools.product(*values.values())
    return dict(zip(values, map(list, zip(*rows, strict=True)), strict=True))
