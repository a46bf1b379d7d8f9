"""Fitness from weights, against the sequence of rows written out."""

import math
from fractions import Fraction

import numpy as np
import pytest

from parallelgp.expression.primitives import PRIMITIVES
from parallelgp.kernel.tiles import to_tiles
from parallelgp.kernel.trees import lengths
from parallelgp.methods.gpce.examiner import NOT_FINITE
from parallelgp.methods.gpce.feeding import shuffled
from parallelgp.methods.gpce.heredity import genes_of, is_new
from parallelgp.methods.gpce.misses import UNIT, count_misses
from parallelgp.methods.gpce.shortening import shortened
from parallelgp.methods.strictness import strict_vocabulary
from tests.kernel import naive
from tests.methods.gpce.trainers import trainer_for

A, B = (0, 1.0, 0.0), (1, 1.0, 0.0)


def fitness_of(method, trees):
    genes = genes_of(naive.flat(trees))
    return method.judge(genes, method.measure(genes))["fitness"]


def written_out(shuffled_rows, order, label):
    own, sequence = shuffled_rows[label], []
    for other in (shuffled_rows[code] for code in order if code != label):
        keyed = [
            (Fraction(2 * i + 1, 2 * len(rows)), is_other, row)
            for is_other, rows in enumerate((own, other))
            for i, row in enumerate(rows)
        ]
        sequence += [row for *_, row in sorted(keyed)]
    return sequence


@pytest.mark.parametrize("feeding", ["interleaved", "plain", "balanced"])
@pytest.mark.parametrize("sizes", [(7, 7), (30, 2, 11, 45), (5, 15, 1200)])
def test_weighted_fitness_is_that_of_the_explicit_sequence(sizes, feeding):
    random = np.random.default_rng(0)
    y = random.permutation(np.repeat(range(len(sizes)), sizes))
    x, weights = random.normal(size=(len(y), 2)), random.uniform(0.5, 2, len(y))
    method = trainer_for(x, y, weights, feeding=feeding).method
    columns = naive.untiled(method.problem.x, len(y))
    trees = [A, ("sub", A, B), ("mul", A, ("add", B, 0.5)), 1.0]
    (box,), examiner = method.plan.boxes, method.examiner
    for label in box.classes:
        for share in map(Fraction, ("1/7", "1/4", "1/2", "3/4", "1")):
            examiner.present(box, label, share)
            rows, places = [np.flatnonzero(y == k) for k in range(len(sizes))], examiner.feed.places
            if feeding == "plain":
                everywhere = np.concatenate([places[k] for k in range(len(sizes))])
                sequence = np.concatenate(rows)[everywhere.argsort()]
            else:
                in_order = [each[places[k].argsort()] for k, each in enumerate(rows)]
                sequence = written_out(in_order, box.classes, label)
            assert len(sequence) == examiner.feed.length(label)
            fed = np.array(sequence[: math.ceil(share * len(sequence))])
            is_own = y[fed] == label
            parts = [is_own, ~is_own] if feeding == "balanced" else [is_own | True]
            for tree, found in zip(trees, fitness_of(method, trees), strict=True):
                right = (naive.value(tree, columns)[fed] >= 0) == is_own
                rates = [np.average(right[p], weights=weights[fed][p]) for p in parts if p.any()]
                assert found == pytest.approx(np.mean(rates), abs=1e-5)


@pytest.mark.parametrize(("feeding", "expected"), [("interleaved", 0.5), ("plain", 0.8)])
def test_a_tree_that_never_fires_on_five_equal_classes(feeding, expected):
    x, y = np.arange(100.0)[:, None] ** 2, np.arange(100) % 5
    method = trainer_for(x, y, feeding=feeding, increment=1).method
    assert fitness_of(method, [-1.0]) == pytest.approx([expected])


def test_the_shuffle_is_a_permutation():
    for count in range(1, 200):
        assert sorted(shuffled(np.arange(count), count, 2**62 + count)) == list(range(count))


@pytest.mark.parametrize("n_rows", [1, 129, 1025, 7000])
def test_the_kernel_counts_like_numpy(n_rows):
    random = np.random.default_rng(n_rows)
    columns, targets = random.integers(-3, 4, (3, n_rows)), random.integers(-2, 3, n_rows)
    trees = [naive.random_tree(random, 2, 3, ["add", "sub", "mul", "iflte"]) for _ in range(30)]
    tiles = to_tiles(columns), to_tiles(targets[None], 0)
    found = count_misses(naive.flat(trees), *tiles, strict_vocabulary([]))
    wrong = [(naive.value(tree, columns) >= 0) != (targets > 0) for tree in trees]
    assert (found * UNIT).tolist() == [[abs(targets)[rows].sum(), 0] for rows in wrong]


def test_a_hidden_division_by_zero_is_found_on_a_row_that_is_not_yet_fed():
    x = np.c_[np.arange(41.0) ** 3, np.arange(41.0) ** 2]  # the median becomes 0
    method = trainer_for(x, np.arange(41) % 2, increment=0.01).method
    trees = naive.flat([("div", 1.0, ("div", 1.0, A)), ("div", A, 2.0)])
    trees["kind"][trees["kind"] == naive.KINDS["div"]] = method.vocabulary.chosen[-1]
    assert method.vocabulary.by_kind[method.vocabulary.chosen[-1]].infix == PRIMITIVES["div"].infix
    hidden, sound = method.examiner.fitness(method.examiner.misses(trees), lengths(trees))
    assert hidden <= NOT_FINITE < -0.5 < sound


def test_inherited_scores_equal_fresh_ones():
    x = np.random.default_rng(0).normal(size=(200, 3))
    trainer = trainer_for(x, (x[:, 0] * x[:, 1] > 0.3).astype(int), population=100)
    for _ in range(45):
        trainer.search.advance()
        population = trainer.search.islands[0]
        fresh = trainer.search.score(genes_of(population["trees"]))
        assert fresh["fitness"].tolist() == population["fitness"].tolist()
    assert not is_new(genes_of(population["trees"][::-1].copy(), population)).any()


def test_shortening_drops_only_what_decides_no_sign():
    x = np.random.default_rng(0).normal(size=(200, 2))
    examiner = trainer_for(x, np.arange(200) % 2).method.examiner
    core = ("sub", A, B)
    (tree,) = naive.flat([("mul", ("add", ("mul", A, A), 1.0), ("mul", core, 3.0))])
    assert shortened(tree, examiner)[:4].tolist() == [*naive.nodes(core), (0, 0, 0, 0, 0)]
