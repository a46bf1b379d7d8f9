import numpy as np
import pytest
from scipy import stats

from parallelgp.validation.intervals import Intervals, jackknife
from parallelgp.validation.scores import tally
from parallelgp.validation.study import deal_folds

pytestmark = pytest.mark.filterwarnings("error")


def folds_with(errors, rows=100, groups=None):
    true = np.arange(rows) % 2
    answers = [np.where(np.arange(rows) < count, 1 - true, true) for count in errors]
    return jackknife([tally(true, each, np.eye(2)[each], groups) for each in answers], 1)


def design(n_folds, repeats, by_class):
    return Intervals(n_folds, repeats, np.array(by_class), sum(by_class), 1)


def test_a_difference_in_accuracy_gets_the_corrected_resampled_t_interval():
    ours, theirs = np.random.default_rng(0).integers(5, 40, size=(2, 15))
    gains = (theirs - ours) / 100
    error = np.sqrt((1 / 15 + 100 / 400) * gains.var(ddof=1))
    found = design(5, 3, [250, 250]).of_difference(
        "accuracy", folds_with(ours)["accuracy"], folds_with(theirs)["accuracy"]
    )
    assert found == pytest.approx((gains.mean(), *stats.t.interval(0.95, 14, gains.mean(), error)))


def test_a_perfect_score_proves_only_what_its_rows_or_groups_can():
    for groups, cases in (None, 500), (np.arange(100) % 4, 20):
        perfect = folds_with([0] * 5, groups=groups)["accuracy"]
        level = 2 * stats.norm.cdf(stats.t.ppf(0.975, 4)) - 1
        wilson = stats.binomtest(cases, cases).proportion_ci(level, "wilson")
        found = design(5, 1, [250, 250]).of("accuracy", perfect)
        assert found == pytest.approx((1, wilson.low, 1))


@pytest.mark.parametrize("errors", [[0, 0], [100, 100], [0, 100], [0, 1], [50, 50], [99, 100]])
def test_intervals_hold_their_estimate_and_stay_in_range(errors):
    intervals, perfect = design(2, 1, [100, 100]), folds_with([0, 0])
    for metric, found in folds_with(errors).items():
        least, most = {"kappa": (-1, 1), "log_loss": (0, np.inf)}.get(metric, (0, 1))
        estimate, low, high = intervals.of(metric, found)
        assert least <= low <= estimate <= high <= most
        estimate, low, high = intervals.of_difference(metric, found, perfect[metric])
        assert least - most <= low <= estimate <= high <= most - least


def test_intervals_cover_chance_for_a_learner_that_fits_noise():
    covered, naive = [], []
    for seed in range(150):
        random = np.random.default_rng(seed)
        x, codes = random.normal(size=(60, 10)), np.arange(60, dtype=np.int32) % 2
        tallies, accuracies = [], []
        for repeat in range(3):
            folds = deal_folds(codes, None, 5, repeat, seed)
            for test in (folds == fold for fold in range(5)):
                answers = (x[test] @ (x[~test].T @ (codes[~test] - 0.5)) > 0).astype(int)
                tallies.append(tally(codes[test], answers, np.eye(2)[answers]))
                accuracies.append((answers == codes[test]).mean())
        _, low, high = design(5, 3, [30, 30]).of("accuracy", jackknife(tallies, 1)["accuracy"])
        covered.append(low <= 0.5 <= high)
        naive.append(abs(np.mean(accuracies) - 0.5) < 2.145 * np.std(accuracies, ddof=1) / 15**0.5)
    assert np.mean(naive) < 0.8 < 0.9 < np.mean(covered) < 1
