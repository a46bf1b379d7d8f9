import numpy as np
import pytest
from scipy.special import log_softmax

from parallelgp.kernel.softmax import ERROR, LOSS, MISFIT, softmax_rows
from parallelgp.kernel.tiles import WIDTH, to_tiles
from tests.kernel.naive import untiled


@pytest.mark.parametrize("steepness", [0, 1, 300])
@pytest.mark.parametrize(("n_classes", "n_rows"), [(2, 1), (2, 300), (3, WIDTH), (20, WIDTH + 1)])
def test_rows_agree_with_scipy(n_classes, n_rows, steepness):
    random, n_scores = np.random.default_rng(0), 1 if n_classes == 2 else n_classes
    z, codes = random.normal(size=(4, n_rows)), random.integers(n_classes, size=n_rows)
    weights = steepness * random.normal(size=(n_scores, 4)) * (random.random((n_scores, 4)) < 0.7)
    counts = random.integers(4, size=n_rows) / 2
    tiles = softmax_rows(to_tiles(z), weights, to_tiles(np.array([codes, counts]), padding=0))
    residuals, curvatures = (untiled(each, n_rows) for each in tiles)

    logs = log_softmax(np.pad(weights @ z, ((n_classes - n_scores, 0), (0, 0))), axis=0)
    p, own = np.exp(logs)[-n_scores:], logs[codes, np.arange(n_rows)]
    errors = np.eye(n_classes)[codes].T[-n_scores:] - p
    for actual, expected in [
        (residuals[:LOSS], errors),
        (residuals[LOSS], -own),
        (residuals[MISFIT], abs(errors).sum(axis=0)),
        (residuals[ERROR], np.exp(own) < 0.500001),
        (curvatures, np.maximum(p * (1 - p), 0.1 * abs(errors))),
    ]:
        np.testing.assert_allclose(actual, counts * expected, 1e-4, 1e-5 + 2e-6 * steepness)
    assert not any(untiled(each, None)[:, n_rows:].any() for each in tiles)


def test_weights_for_other_columns_are_refused():
    tiles = to_tiles(np.ones((2, 5)))
    with pytest.raises(ValueError, match="do not match"):
        softmax_rows(tiles, np.ones((1, 3)), tiles)
