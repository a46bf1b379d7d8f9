import numpy as np
import pytest
from sklearn.datasets import load_iris, load_wine

from parallelgp import GPClassifier
from parallelgp.data.schema import Feature
from parallelgp.errors import InputError
from parallelgp.expression.nodes import Number
from parallelgp.kernel.tiles import to_tiles
from parallelgp.methods.fuzzy.lowering import to_rules
from parallelgp.methods.fuzzy.prototypes import fuzzy_k_means
from parallelgp.methods.fuzzy.rules import CLAUSE, NARROWEST, Prototypes, breed, random_rules, sizes
from parallelgp.methods.fuzzy.wins import MARGIN, UNIT, cleaned, count_wins, worth_keeping
from parallelgp.model.forms.fuzzy import FuzzyRules, fuzzy_model
from parallelgp.model.model import Model, Score
from tests.methods.accuracy import median_accuracy

EXTENTS = np.tile(np.float32([[-2], [2], [1]]), (3, 1, 6))
PROTOTYPES = Prototypes(np.arange(6), EXTENTS, np.empty((3, 0, 2, 6), np.float32))
IRIS = load_iris(return_X_y=True)


def strengths_of(individual, x):
    """[class][rule][row]"""
    strengths = np.full((*individual.shape[:2], len(x)), -1.0)
    for place in np.ndindex(individual.shape[:2]):
        if clauses := [clause for clause in individual[place].tolist() if clause[2]]:
            memberships = [np.exp(-((x[:, f] - v) ** 2) / s**2) for f, v, s in clauses]
            strengths[place] = np.prod(memberships, axis=0)
    return strengths


def strongest(individual, x):
    """The class and the slot of each row's winner."""
    winners = strengths_of(individual, x).reshape(-1, len(x)).argmax(axis=0)
    return np.divmod(winners, individual.shape[1])


def wins_on(rules, x, y, weights):
    return count_wins(rules, to_tiles(x.T), to_tiles(np.array([y, weights]), padding=0))


def test_membership_is_one_at_the_centre_and_1_over_e_a_width_away():
    individual = np.array([[[(0, 1.0, 0.5)]], [[(0, -1.0, 1.0)]]], CLAUSE)
    by_class = to_rules(individual, [Feature(Number("a", 0.0), 10.0, 4.0)], 3)
    blank = Model((0, 1), "y", ("a",), frozenset(), (), (Score(0.0),) * 2)
    scores = fuzzy_model(blank, FuzzyRules(by_class)).class_scores({"a": [14.0, 16.0]})
    assert np.exp(scores[:, 0]) == pytest.approx([1, 1 / np.e])


@pytest.mark.parametrize("n_rows", [1, 129, 6500])
def test_wins_match_a_naive_count(n_rows):
    random, rules = np.random.default_rng(0), random_rules(PROTOTYPES, 4, 5, 40, 1)
    x, y = random.normal(size=(n_rows, 6)), random.integers(3, size=n_rows)
    weights = random.integers(4, size=n_rows) / 2
    expected = np.zeros((4, 3, 5, 3))
    for tally, individual in zip(expected, rules, strict=True):
        labels, slots = strongest(individual, x)
        np.add.at(tally, (labels, slots, (labels == y).astype(int)), weights)
        distances = -np.log(strengths_of(individual, x).max(axis=1))
        own = distances[y, np.arange(n_rows)]
        other = np.where(np.arange(3)[:, None] == y, np.inf, distances).min(axis=0)
        np.add.at(tally, (labels, slots, MARGIN), weights * (other - own) / (other + own))
    found = wins_on(rules, x, y, weights) / UNIT
    assert (found[..., :MARGIN] == expected[..., :MARGIN]).all()
    assert np.allclose(found, expected, atol=0.01)


def test_dropping_inactive_rules_changes_no_prediction():
    random, rules = np.random.default_rng(0), random_rules(PROTOTYPES, 10, 10, 999, 2)
    x, y = random.normal(size=(60, 6)), random.integers(3, size=60)
    fewer = cleaned(rules, wins_on(rules, x, y, np.ones(60)).any(axis=3))
    assert (sizes(fewer) < sizes(rules)).all()
    for before, after in zip(rules, fewer, strict=True):
        assert (strongest(before, x)[0] == strongest(after, x)[0]).all()


def test_cleaning_drops_inactive_and_inaccurate_rules_but_keeps_one_for_each_class():
    rules = np.ones((1, 2, 4, 1), CLAUSE)
    rules["width"][0, 1, 0] = 0
    wins = np.array([[[[0, 0], [3, 2], [2, 2], [1, 5]], [[0, 0], [9, 1], [3, 2], [5, 0]]]])
    assert worth_keeping(rules, wins).tolist() == [[[0, 0, 1, 1], [0, 0, 1, 0]]]


@pytest.mark.parametrize("limit", [6, 25, 999])
def test_children_are_well_formed_and_within_the_limit(limit):
    first = rules = random_rules(PROTOTYPES, 30, 4, limit, 0)
    for key in range(60):
        used = rules["width"] > 0
        assert (used.sum(axis=(1, 2, 3)) + used.any(axis=3).sum(axis=(1, 2)) <= limit).all()
        assert used.any(axis=(2, 3)).all()
        assert (used[..., :-1] >= used[..., 1:]).all()
        assert (rules["width"][used] >= np.float32(NARROWEST)).all()
        columns = np.sort(np.where(used, rules["column"], -1 - np.arange(used.shape[3])))
        assert np.diff(columns).all()
        parents = np.random.default_rng(key).integers(30, size=(30, 2))
        rules = breed(PROTOTYPES, rules, parents, limit, key)
    assert set(rules["centre"].ravel()) - set(first["centre"].ravel())


def test_crossover_moves_clauses_within_a_class():
    rules, pairs = random_rules(PROTOTYPES, 2, 4, 999, 0), np.tile([0, 1], (50, 1))
    children = breed(PROTOTYPES, rules, pairs, 999, 0, crossover=1.0)
    for label in range(3):
        theirs, own = (
            set(each[each["width"] > 0].tolist()) for each in (rules[:, label], children[:, label])
        )
        assert own <= theirs
    assert (children != rules[0]).any(axis=(1, 2, 3)).mean() > 0.9


def test_fuzzy_k_means_finds_three_blobs():
    random, means = np.random.default_rng(0), np.array([[0, 0], [5, 9], [10, 0]])
    rows = means[random.integers(3, size=300)] + random.normal(0, 0.5, (300, 2))
    centres, memberships = fuzzy_k_means(rows, 3)
    assert np.allclose(sorted(centres.tolist()), means, atol=0.2)
    assert np.allclose(memberships.sum(axis=1), 1)


@pytest.mark.parametrize("prototypes", ["random", "fkm", "mixed"])
def test_floors_for_each_start(prototypes):
    corners = np.random.default_rng(0).integers(2, size=(200, 2))
    blobs = corners + np.random.default_rng(1).normal(0, 0.15, corners.shape)
    assert median_accuracy(blobs, corners.sum(axis=1) % 2, "fuzzy", prototypes=prototypes) >= 0.9
    assert median_accuracy(*IRIS, "fuzzy", prototypes=prototypes, generations=20) >= 0.9


def test_iris_ends_with_under_30_rules():
    findings = GPClassifier("fuzzy", random_state=0).fit(*IRIS).findings_
    assert 3 <= findings["rules"] == sum(findings["rules_by_class"].values()) < 30


def test_it_stops_when_every_row_is_right_unless_generations_are_given():
    x, y = IRIS[0][:100], IRIS[1][:100]
    assert GPClassifier("fuzzy", random_state=0).fit(x, y).n_generations_ <= 5
    assert GPClassifier("fuzzy", random_state=0, generations=12).fit(x, y).n_generations_ == 12


def test_max_size():
    wine = load_wine(return_X_y=True)
    fitted = GPClassifier("fuzzy", random_state=0, max_size=8, generations=10).fit(*wine)
    assert fitted.size_ == fitted.findings_["rules"] + fitted.findings_["clauses"] <= 8
    with pytest.raises(InputError, match="max-size 6 or more"):
        GPClassifier("fuzzy", max_size=5).fit(*wine)


@pytest.mark.parametrize("wild", [-999999, 9.97e36])
def test_one_wild_cell_costs_neither_accuracy_nor_confidence(wild):
    x = np.random.default_rng(0).normal(size=(300, 3))
    y, spoilt = x[:, 0] > 0, x.copy()
    spoilt[:2, 0] = wild
    fitted = GPClassifier("fuzzy", population=50, generations=15).fit(spoilt, y)
    assert fitted.score(x, y) > 0.95
    assert fitted.predict_proba(x).max(axis=1).mean() > 0.7
