import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn.calibration import calibration_curve
from sklearn.metrics import roc_auc_score, roc_curve

from parallelgp.report.curves import calibration, roc, share


def forecasts(decimals):
    random = np.random.default_rng(decimals)
    probabilities = random.beta(0.5, 1.5, 300).round(decimals)
    return random.random(300) < 0.1 + 0.7 * probabilities, probabilities


@pytest.mark.parametrize(("hits", "rows"), [(0, 1), (0, 9), (9, 9), (187, 250), (10**9, 4 * 10**9)])
def test_intervals_are_wilsons(hits, rows):
    expected = binomtest(hits, rows).proportion_ci(method="wilson")
    assert share(np.int64(hits), np.int64(rows))[:3] == pytest.approx((hits / rows, *expected))


@pytest.mark.parametrize("decimals", [0, 1, 9])
def test_roc_agrees_with_scikit_learn_whatever_the_ties(decimals):
    false, true, area = roc(*forecasts(decimals))
    expected = roc_curve(*forecasts(decimals), drop_intermediate=False)
    np.testing.assert_allclose([false, true], expected[:2])
    assert area == pytest.approx(roc_auc_score(*forecasts(decimals)))


def test_one_class_has_no_roc():
    assert roc(np.ones(3, bool), np.ones(3)) is None is roc(np.zeros(3, bool), np.ones(3))


@pytest.mark.parametrize("decimals", [0, 1, 9])
def test_calibration_agrees_with_scikit_learn(decimals):
    bins = [(seen.value, at) for at, seen in calibration(*forecasts(decimals), 10)]
    np.testing.assert_allclose(
        np.transpose(bins), calibration_curve(*forecasts(decimals), n_bins=10)
    )
