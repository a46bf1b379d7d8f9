import math

import numpy as np
import pytest

from parallelgp.metrics import (
    abstention_rate,
    accuracy,
    balanced_accuracy,
    confusion,
    log_loss,
    recalls,
)

pytestmark = pytest.mark.filterwarnings("error")


def test_scores_from_counts():
    counts = confusion([0, 0, 0, 0, 2, 2, -1, 3], [0, 0, 0, 1, 2, 0, 1, 1], n_classes=3)
    assert counts.tolist() == [[3, 1, 0, 0], [0, 0, 0, 0], [1, 0, 1, 0], [0, 2, 0, 0]]
    assert accuracy(counts) == 0.5
    np.testing.assert_array_equal(recalls(counts), [0.75, math.nan, 0.5])
    assert balanced_accuracy(counts) == 0.625


def test_an_abstention_is_an_error_even_on_an_unseen_label():
    counts = confusion([0, 0, 1, 2], [0, -1, 1, -1], n_classes=2)
    assert (accuracy(counts), abstention_rate(counts)) == (0.5, 0.5)
    assert recalls(counts).tolist() == [0.5, 1]


def test_narrow_codes_do_not_overflow():
    assert confusion(np.int8([99]), np.int8([98]), n_classes=100)[99, 98] == 1


def test_no_rows():
    counts = confusion([], [], n_classes=2)
    assert math.isnan(accuracy(counts))
    assert math.isnan(balanced_accuracy(counts))
    assert math.isnan(log_loss(np.empty((0, 2)), []))


def test_log_loss_weighs_rows_and_leaves_out_unseen_labels():
    scores = np.log([[1.0, 3.0], [1.0, 1.0], [5.0, 1.0]]) + 1000
    before = scores.copy()
    assert log_loss(scores, [0, 1, -1]) == pytest.approx((math.log(4) + math.log(2)) / 2)
    assert log_loss(scores, [0, 1, 2], [1, 3, 9]) == pytest.approx(5 * math.log(2) / 4)
    np.testing.assert_array_equal(scores, before)
