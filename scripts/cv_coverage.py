"""How often the intervals of `parallelgp cv` hold the truth, on tables from a known distribution.

The learners are the logistic and tree baselines, which are quick enough to fit thousands of times.
The truth is a learner's mean score on new rows, over the folds' fits on all the tables.
"""

import argparse
from typing import NamedTuple

import numpy as np

from parallelgp.cli.wording import print_table
from parallelgp.validation.baselines import LEARNERS
from parallelgp.validation.intervals import Intervals, jackknife
from parallelgp.validation.plan import FOLDS, REPEATS
from parallelgp.validation.scores import scores, tally
from parallelgp.validation.study import deal_folds

COMPARED, COLUMNS, NEW_GROUPS = ("logistic", "tree"), 8, 1000


class Case(NamedTuple):
    groups: int
    rows_per_group: int
    prevalence: float
    distance: float
    """Between the classes' means, in standard deviations."""


CASES = {
    "60 rows, no signal": Case(60, 1, 0.5, 0.0),
    "60 rows": Case(60, 1, 0.5, 1.5),
    "100 rows, nearly separable": Case(100, 1, 0.5, 4.0),
    "200 rows, 8% positive": Case(200, 1, 0.08, 1.5),
    "30 groups of 6 rows": Case(30, 6, 0.5, 1.5),
}


def draw(case, n_groups, random):
    codes = (random.random(n_groups) < case.prevalence).astype(np.int32)
    codes[:4] = 0, 0, 1, 1  # the least that `cv` accepts
    x = random.normal(size=(n_groups, COLUMNS))
    x[:, :2] += case.distance / 2**0.5 * codes[:, None]
    groups = np.repeat(np.arange(n_groups, dtype=np.uint64), case.rows_per_group)
    return x[groups] + 0.2 * random.normal(size=(len(groups), COLUMNS)), codes[groups], groups


def one_table(case, seed):
    """The intervals, and the fits' scores on new rows. The last of each is for the difference."""
    random = np.random.default_rng(seed)
    x, codes, groups = draw(case, case.groups, random)
    new_x, new_codes, _ = draw(case._replace(rows_per_group=1), NEW_GROUPS, random)
    grouped = groups if case.rows_per_group > 1 else None
    dealt = [deal_folds(codes, grouped, FOLDS, repeat, seed) for repeat in range(REPEATS)]
    found, truths = [], []
    for name in COMPARED:
        own, new = [], []
        for test in (folds == fold for folds in dealt for fold in range(FOLDS)):
            both = LEARNERS[name](x[~test], codes[~test], None, np.vstack([x[test], new_x]), 0)
            held, fresh = np.split(both, [test.sum()])
            own.append(tally(codes[test], held.argmax(axis=1), held, groups[test]))
            new.append(tally(new_codes, fresh.argmax(axis=1), fresh))
        found.append(jackknife(own, 1))
        truths.append(scores(sum(new), 1))
    design, metrics = Intervals(FOLDS, REPEATS, np.bincount(codes), case.groups, 1), list(truths[0])
    intervals = [[design.of(m, each[m]) for m in metrics] for each in found]
    intervals.append([design.of_difference(m, found[0][m], found[1][m]) for m in metrics])
    first, second = (np.array(list(each.values())) for each in truths)
    return metrics, intervals, [first, second, first - second]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=200, help="for each case (default: 200)")
    count, lines = parser.parse_args().tables, []
    for title, case in CASES.items():
        names, intervals, truths = zip(*(one_table(case, n) for n in range(count)), strict=True)
        (_, low, high), truth = np.moveaxis(intervals, -1, 0), np.mean(truths, axis=0)
        coverage = ((low <= truth) & (truth <= high)).mean(axis=0)
        for learner, rates in zip((*COMPARED, "difference"), coverage, strict=True):
            lines.append([f"{title}: {learner}", *(f"{rate:.1%}" for rate in rates)])
    print_table(["case", *names[0]], *lines)


if __name__ == "__main__":
    main()
