import numpy as np
import pytest
from sklearn.metrics import log_loss

from parallelgp import GPClassifier, make_fitness
from parallelgp.errors import InputError

RANDOM = np.random.default_rng(0)
X, NEW = RANDOM.normal(size=(2, 900, 4))
Y, NEW_Y = (x[:, 0] + x[:, 1] * x[:, 2] + RANDOM.normal(size=900) > 1 for x in (X, NEW))
QUICK = {"generations": 30, "population": 40}


def costs(miss, false_alarm):
    return lambda y, p: -np.mean((p.argmax(axis=1) != y) * np.where(y, miss, false_alarm))


def test_a_model_errs_on_the_side_that_its_fitness_asks_for():
    plain = GPClassifier(**QUICK).fit(X, Y).predict_proba(NEW)
    for fitness in costs(8, 1), costs(1, 8):
        steered = GPClassifier(**QUICK, fitness=fitness).fit(X, Y)
        assert -fitness(NEW_Y, steered.predict_proba(NEW)) < -0.8 * fitness(NEW_Y, plain)
        assert steered.front_.pick.accuracy == pytest.approx(steered.score(X, Y))


def test_the_fitness_decides_which_terms_join():
    """Room for one column: the log loss wants that of the common class, the fitness the other's."""
    y = np.where(X[:, 1] > 1.2, 2, X[:, 0] > 0)

    def finds_the_rare_class(y, p):
        return p[y == 2, 2].mean() - p[y != 2, 2].mean()

    plain, steered = (
        GPClassifier(**QUICK, max_size=4, fitness=fitness).fit(X, y)
        for fitness in (None, finds_the_rare_class)
    )
    assert (plain.model_.used_columns, steered.model_.used_columns) == (("x0",), ("x1",))
    assert max(member.size for member in steered.front_) <= 4


def test_noise_still_gives_a_constant():
    noise = np.random.default_rng(1).integers(2, size=900)
    assert GPClassifier(**QUICK, fitness=costs(1, 1)).fit(X, noise).model_.terms == ()


def test_weights_reach_a_function_that_asks_for_them():
    y, p, weights = np.array([0, 1]), np.array([[0.5, 0.5], [0.9, 0.1]]), np.array([3.0, 1.0])
    loss = make_fitness(log_loss, greater_is_better=False)
    assert loss(y, p, weights) == pytest.approx((3 * np.log(0.5) + np.log(0.1)) / 4)
    assert make_fitness(lambda y, p, w: w @ (p.argmax(axis=1) == y))(y, p, weights) == 3


@pytest.mark.parametrize(
    ("function", "complaint"),
    [
        ("f1", "must be a function"),
        (lambda y: 0, "must be a function"),
        (lambda y, p: p[:, 0], "one number"),
        (lambda y, p: np.nan, "finite"),
        (lambda y, p: p[:, 2].sum(), r"IndexError.*shape \(40, 2\)"),
        (lambda y, p: RANDOM.random(), "two answers"),
        (log_loss, "log_loss is greater for wrong.*greater_is_better=False"),
    ],
)
def test_a_bad_function_is_refused_before_the_search(function, complaint):
    with pytest.raises(InputError, match=complaint):
        make_fitness(function)
    with pytest.raises(InputError, match=complaint):
        GPClassifier(fitness=function).fit(X, Y)
