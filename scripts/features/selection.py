"""Selecting columns, with about as many subsets on each side, and the same scorer if it can be."""

import json
from typing import Any

from benchmarking import Row

from features import INTERFACES, SIZES, Step, cases, scaled
from features.inputs import Table, table
from features.timing import LIBRARY, OWN_CODE, RANKS, command, job, output, versus

FOLDS, POPULATION, GENERATIONS = 3, 40, 4
SHAPES = {"small": (300, 20, 3), "large": (2000, 60, 6)}  # we would sample more rows than these


def peer_selector(classifier: Any, generations: int) -> Any:
    from sklearn_genetic import GAFeatureSelectionCV

    return GAFeatureSelectionCV(
        classifier,
        cv=FOLDS,
        scoring="accuracy",
        population_size=POPULATION,
        generations=generations,
        verbose=False,
        refit=False,
    )


def select(data: Table, scorer: str, generations: int) -> Step:
    from sklearn.naive_bayes import GaussianNB

    from parallelgp import GeneticSelector

    x, y = data.read()
    classifier = scorer if scorer == "neighbour" else GaussianNB()
    selector = GeneticSelector(classifier, population=POPULATION, generations=generations)
    return lambda: {"work": selector.fit(x, y).n_evaluations_}


def peer_select(data: Table, scorer: str, generations: int) -> Step:
    from sklearn.naive_bayes import GaussianNB
    from sklearn.neighbors import KNeighborsClassifier

    x, y = data.read()
    classifier = KNeighborsClassifier(1) if scorer == "neighbour" else GaussianNB()
    halved = generations // 2  # it breeds two children for each parent
    return lambda: {"work": len(peer_selector(classifier, halved).fit(x, y).fitness_cache)}


@cases("select", ["GaussianNB"], ["python"], SIZES)
@cases("select", ["neighbour"], INTERFACES, SIZES)
def selecting(scorer: str, interface: str, size: str) -> Row:
    data, generations = table(*SHAPES[size]), scaled(GENERATIONS, 2)
    if interface == "python":
        ours = job(interface, select, data, scorer, generations)
    else:
        flags = "--population", POPULATION, "--generations", generations, "--test", 0
        ours = command(interface, "select", data.path, *flags, "--out", output())
        subsets = json.loads(output("run/selection.json").read_text())["subsets"]
        ours = ours._replace(facts={"work": subsets / RANKS[interface]})
    peer = job(interface, peer_select, data, scorer, generations)
    target = OWN_CODE if scorer == "neighbour" else LIBRARY
    return versus(data.rows, ours, peer, "sklearn-genetic-opt", target)
