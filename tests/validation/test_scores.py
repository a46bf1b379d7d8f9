import math

import numpy as np
import pytest
from sklearn import metrics as peer

from parallelgp.validation.scores import design_effect, scores, tally

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("n_classes", [2, 3, 5])
def test_scores_equal_scikit_learns(n_classes):
    random = np.random.default_rng(n_classes)
    true = random.integers(n_classes, size=90)
    odds = random.integers(3, size=(90, n_classes)) + 1.0 * np.eye(n_classes)[true]  # many ties
    odds[0] = np.eye(n_classes)[true[0] - 1]  # certain, and wrong
    probabilities = odds / odds.sum(axis=1, keepdims=True)
    predicted = probabilities.argmax(axis=1)
    ranked = probabilities[:, 1] if n_classes == 2 else probabilities
    expected = {
        "accuracy": peer.accuracy_score(true, predicted),
        "balanced_accuracy": peer.balanced_accuracy_score(true, predicted),
        "kappa": peer.cohen_kappa_score(true, predicted),
        "log_loss": peer.log_loss(true, probabilities),
        "sensitivity": peer.recall_score(true == 1, predicted == 1),
        "specificity": peer.recall_score(true != 1, predicted != 1),
    }
    auc = peer.roc_auc_score(true, ranked, multi_class="ovr")
    whole = scores(tally(true, predicted, probabilities), 1)
    assert whole == pytest.approx(expected | {"auc": auc})

    # However the rows are cut into folds, even into folds of one class.
    folds = [true == code for code in range(n_classes)]
    pooled = scores(sum(tally(true[f], predicted[f], probabilities[f]) for f in folds), 1)
    assert math.isnan(pooled.pop("auc"))
    assert pooled == pytest.approx(expected)


def test_auc_compares_rows_only_within_a_fold():
    true = np.array([0, 1])
    low, high = np.array([[0.9, 0.1], [0.8, 0.2]]), np.array([[0.2, 0.8], [0.1, 0.9]])
    assert scores(tally(true, true, low) + tally(true, true, high), 1)["auc"] == 1


def test_copies_of_a_row_are_worth_one_row_if_they_are_a_group():
    true, predicted = np.random.default_rng(0).integers(3, size=(2, 40)).repeat(7, axis=1)
    given = true, predicted, np.eye(3)[predicted]
    assert design_effect(tally(*given)) == pytest.approx(1)
    assert design_effect(tally(*given, np.arange(40).repeat(7))) == pytest.approx(7)


def test_an_abstention_is_an_error_for_either_class():
    true, predicted = np.array([0, 0, 0, 0, 1, 1]), np.array([0, 0, 0, -1, 1, -1])
    found = scores(tally(true, predicted, np.full((6, 2), 0.5)), 1)
    assert (found["accuracy"], found["sensitivity"], found["specificity"]) == (4 / 6, 0.5, 0.75)
    assert found["kappa"] == pytest.approx(peer.cohen_kappa_score(true, predicted))
