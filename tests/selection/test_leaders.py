import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist
from sklearn.cluster import KMeans

from parallelgp.config import Settings
from parallelgp.engine.method import Stream
from parallelgp.selection import representatives, thresholds
from parallelgp.selection.genetic import GeneticSearch
from parallelgp.selection.leaders import (
    LEVELS,
    densest_first,
    leader_masks,
    leads_at,
    nearest_leaders,
)
from parallelgp.selection.prototypes import RIVALS
from parallelgp.selection.sample import Sample
from parallelgp.selection.thresholds import Thresholds


def points(n_rows, n_columns=3, seed=0):
    return np.random.default_rng(seed).random((n_rows, n_columns), np.float32)


def sample_of(x, codes, lots=None):
    lots = np.zeros(len(x), np.uint64) if lots is None else lots
    return Sample(x, codes, np.ones(len(x)), lots)


def one_pass(rows, threshold):
    leaders, distances = [], cdist(rows, rows)
    for row in range(len(rows)):
        if (distances[row, leaders] > threshold).all():
            leaders.append(row)
    return leaders


@pytest.mark.parametrize("n_rows", [1, 128, 150])
def test_every_level_of_every_subset_is_a_plain_pass(n_rows):
    rows, queries = points(n_rows), points(9, seed=1)
    present = np.arange(n_rows) % 3 != np.array([[1], [3]])
    masks = leader_masks(rows, 0.05, 0.68, present)
    subsets = np.arange(9) % 2
    squares = nearest_leaders(rows, masks, queries, subsets)
    for level in range(LEVELS):
        for subset, members in enumerate(map(np.flatnonzero, present)):
            leaders = members[one_pass(rows[members], 0.05 + level / 100)]
            assert np.array_equal(np.flatnonzero(leads_at(masks[subset], level)), leaders)
            expected = cdist(queries[subsets == subset], rows[leaders]).min(axis=1) ** 2
            np.testing.assert_allclose(squares[level, subsets == subset], expected, rtol=1e-5)


@pytest.mark.parametrize("n_rows", [1, 4, 150])
def test_rows_are_ordered_by_the_distances_to_their_five_nearest(n_rows):
    rows = points(n_rows)
    sums = np.sort(cdist(rows, rows))[:, :6].sum(axis=1)
    assert densest_first(rows).tolist() == sums.argsort().tolist()


def test_a_clusters_middle_leads_wherever_it_is_in_the_table():
    x = np.array([[0.0], [0.1], [0.2], [0.3], [0.4]], np.float32)
    found = Thresholds(sample_of(x, np.zeros(5, int)), 1, {0: (0.25, 0.25)}, False, 0)
    assert found.leaders(np.array([0])).tolist() == [2]


def test_leaders_cover_their_class_and_keep_apart():
    x, codes = points(400), np.arange(400) % 3
    found, levels = Thresholds(sample_of(x, codes), 3, {}, False, 0), np.array([9, 30, 63])
    leaders = found.leaders(levels)
    assert found.share(levels) == len(leaders) / 400
    for code, threshold in enumerate(found.distances(levels)):
        own = x[leaders[codes[leaders] == code]]
        assert cdist(x[codes == code], own).min(axis=1).max() <= threshold
        assert pdist(own).min() > threshold
    assert threshold == pytest.approx(np.median(pdist(x[codes == 2])))


@pytest.mark.parametrize("limits", [{}, {0: (0.0, 0.0)}])
def test_a_threshold_of_zero_keeps_all_distinct_rows(limits):
    x = np.vstack([points(50), points(50) + np.float32(1e-6), points(50)])
    found = Thresholds(sample_of(x, np.zeros(150, int)), 1, limits, False, 0)
    assert found.leaders(np.array([0])).tolist() == list(range(100))


def test_the_first_strings_include_one_level_for_all_classes():
    found = Thresholds(sample_of(points(400), np.arange(400) % 20), 20, {}, False, 0)
    search = GeneticSearch(None, found.breeding, Settings(population=40, islands=1), None)
    strings = search.start(None, Stream(0, 0))["bits"]
    spreads = [np.ptp(found.levels(bits, 0.5)) for bits in strings]
    assert min(spreads) == 0 < 30 < max(spreads)


def test_a_groups_rows_do_not_vouch_for_each_other():
    lots, codes = np.arange(900, dtype=np.uint64) // 3, np.arange(900) // 3 % 2
    rows, levels = sample_of(points(300).repeat(3, axis=0), codes, lots), np.zeros(2, int)
    assert Thresholds(rows, 2, {}, False, 0).accuracy(levels) > 0.95
    assert Thresholds(rows, 2, {}, True, 0).accuracy(levels) < 0.6


def test_fewer_validation_rows_leave_the_classes_their_weight(monkeypatch):
    monkeypatch.setattr(thresholds, "MOST_QUERIES", 20)
    rows = sample_of(np.zeros((200, 1), np.float32), (np.arange(200) < 10).astype(int))
    assert Thresholds(rows, 2, {}, False, 0).accuracy(np.zeros(2, int)) == pytest.approx(0.95)


@pytest.mark.parametrize("pick", RIVALS.values(), ids=RIVALS)
@pytest.mark.parametrize("count", [1, 7, 40, 60])
def test_rivals_pick_as_many_distinct_rows_as_asked(pick, count):
    picked = pick(points(20).repeat(3, axis=0), count, np.random.default_rng(0))
    assert len(picked) == len(set(picked) & set(range(60))) == count


def test_medoids_and_k_means_find_the_middle_of_each_blob():
    blobs = np.arange(120) % 3
    rows = points(120) ** 3 + np.float32(100) * np.eye(3, dtype=np.float32)[blobs]
    members = [np.flatnonzero(blobs == blob) for blob in range(3)]
    medoids = {each[cdist(rows[each], rows[each]).sum(axis=1).argmin()] for each in members}
    assert set(representatives.medoids(rows, 3, np.random.default_rng(0))) == medoids
    nearest = KMeans(3, random_state=0).fit_transform(rows.astype(float)).argmin(axis=0)
    assert set(representatives.k_means(rows, 3, np.random.default_rng(0))) == set(nearest)


def test_farthest_first_on_a_line():
    rows = np.array([[0], [1], [4], [6.5], [10]], np.float32)
    assert representatives.farthest_first(rows, 4, None).tolist() == [2, 4, 0, 3]


def test_merit_prefers_a_wide_margin_among_equally_accurate_leaders():
    codes = np.arange(200) % 2
    rows = sample_of(points(200, 1) + np.float32(2.1) * codes[:, None].astype(np.float32), codes)
    found = Thresholds(rows, 2, {0: (0, 1), 1: (0, 1)}, False, 0)
    many, few = np.array([0, 0]), np.array([63, 63])
    assert found.accuracy(many) == found.accuracy(few) == 1
    assert 0.9 < found.merit(few) < found.merit(many) <= 1
