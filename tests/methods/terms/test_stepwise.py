import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from parallelgp.methods.terms.head import model_size
from parallelgp.methods.terms.stepwise import Costs, Stepwise
from tests.model.examples import PROPERTY

N = 7
NODES, RIDGES = np.array([0, 1, 3, 1, 5, 2, 1]), np.full(N, 0.5)
COSTS = Costs(NODES, RIDGES, 1.0 * NODES, 4.0, 0.0, np.inf, np.zeros((N, N), bool))
TRUTH = np.array([[1, 2, 0, 0, 0, 0, 0], [1, 0, -1, 0, 0, 3, 0], [1, 1, 0, 0, 0, 0, 0.0]])
BIASES = np.tile(np.arange(N) == 0, (3, 1))
NONE = np.zeros_like(BIASES)


class LeastSquares:
    """A loss whose quadratic model is exact."""

    def __init__(self, seed=0, truth=TRUTH):
        random = np.random.default_rng(seed)
        self.z = random.normal(size=(200, N)) + 0.5 * random.normal(size=(200, 1))
        self.y = truth @ self.z.T + 0.5 * random.normal(size=(len(truth), 200))

    def stepwise(self, active, costs=COSTS):
        start, hessians = 0.3 * active, np.array([self.z.T @ self.z] * len(active))
        return Stepwise(hessians, (self.y - start @ self.z.T) @ self.z, start, active, costs)

    def solve(self, active):
        weights = np.zeros(active.shape)
        for row, used, y in zip(weights, active, self.y, strict=True):
            z = self.z[:, used]
            row[used] = np.linalg.solve(z.T @ z + np.diag(RIDGES[used]), z.T @ y)
        return weights

    def objective(self, active):
        weights = self.solve(active)
        squares = ((self.y - weights @ self.z.T) ** 2).sum() + (RIDGES * weights**2).sum()
        return squares / 2 + COSTS.prices[active.any(axis=0)].sum() + 4 * active.sum()


@pytest.mark.parametrize("start", [BIASES, ~NONE, BIASES | (TRUTH == 0)])
def test_the_true_weights_are_found_from_any_start(start):
    problem = LeastSquares()
    stepwise = problem.stepwise(start)
    assert stepwise.weights == pytest.approx(problem.solve(start), abs=1e-3)
    assert stepwise.improve(N, NONE)
    assert np.array_equal(stepwise.active, TRUTH != 0)
    assert stepwise.weights == pytest.approx(problem.solve(TRUTH != 0), abs=1e-3)
    assert not stepwise.improve(N, NONE)


@settings(PROPERTY, max_examples=100)
@given(st.integers(0, 2**32), st.integers(1, 25), st.sampled_from([1, 3, 6]))
def test_moves_pay_and_keep_to_the_size_limit(seed, limit, n_scores):
    random = np.random.default_rng(seed)
    truth = random.normal(size=(n_scores, N)) * (random.random((n_scores, N)) < 0.5)
    problem, active = LeastSquares(seed, truth), BIASES[[0] * n_scores]
    for _ in range(3):
        stepwise = problem.stepwise(active, COSTS._replace(max_size=limit))
        moved = stepwise.improve(1, np.zeros_like(active))
        assert moved == (problem.objective(stepwise.active) < problem.objective(active))
        assert stepwise.active.any(axis=0).sum() <= active.any(axis=0).sum() + 1
        active = stepwise.active
        assert model_size(NODES[1:], active[:, 1:]) <= limit


def test_pinned_weights_stay():
    pinned = NONE.copy()
    pinned[2, 4] = True
    stepwise = LeastSquares().stepwise(~NONE)
    stepwise.improve(N, pinned)
    assert np.array_equal(stepwise.active, (TRUTH != 0) | pinned)


def test_a_term_is_swapped_for_its_better_twin_if_that_gains_enough():
    twins = np.eye(N, dtype=bool)
    twins[4, 5] = twins[5, 4] = True
    problem, start = LeastSquares(), TRUTH != 0
    start[1, [4, 5]] = True, False
    pinned = NONE | (np.arange(N) != 4) & (np.arange(N) != 5)
    costs = COSTS._replace(twins=twins, nodes=np.ones(N, np.int64))
    gain = problem.objective(start) - problem.objective(TRUTH != 0)
    for swap_price, expected in (0.9 * gain, TRUTH != 0), (1.1 * gain, start):
        stepwise = problem.stepwise(start, costs._replace(swap_price=swap_price))
        stepwise.improve(N, pinned)
        assert np.array_equal(stepwise.active, expected)


def test_twins_are_never_in_together():
    twins = np.eye(N, dtype=bool)
    twins[2, 5] = twins[5, 2] = True
    stepwise = LeastSquares().stepwise(BIASES, COSTS._replace(twins=twins))
    stepwise.improve(N, NONE)
    assert stepwise.active.any(axis=0)[[2, 5]].tolist() == [False, True]
