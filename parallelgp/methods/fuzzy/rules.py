"""Rule sets as arrays, and their breeding. A population is CLAUSE[individual][class][rule][clause].

A rule's clauses come first, and the spare ones have width 0. A rule without clauses is absent.
"""

import math
from typing import Any, NamedTuple

import numba
import numpy as np
from numba import types
from numpy.typing import NDArray

from parallelgp.kernel.compiler import compiled, subroutine
from parallelgp.kernel.randomness import (
    COUNTER,
    Counter,
    bell,
    below,
    new_counter,
    restart,
    uniform,
)

CLAUSE = np.dtype([("column", "i4"), ("centre", "f4"), ("width", "f4")])
Rules = NDArray[np.void]
RULES = numba.from_dtype(CLAUSE)[:, :, :, ::1]

FIRST_CLAUSES, MOST_CLAUSES = 5, 8
NARROWEST, WIDEST = 0.05, 1e6  # in standardised units
CROSSOVER, MUTATION = 0.45, 0.5  # the other children are copies
RESHAPING = 0.25  # of the mutations
STEP = 0.2
FAVOURED = 32  # columns get half of the draws, or among thousands none would be found


class Prototypes(NamedTuple):
    """What new clauses are drawn from."""

    columns: NDArray[np.int64]
    """Those that best separate the classes come first."""
    extents: NDArray[np.float32]
    """[class][lowest, highest, standard deviation][column]"""
    clusters: NDArray[np.float32]
    """[class][rule][centre, width][column], for the rules that start from fuzzy k-means."""


_PROTOTYPES = types.NamedTuple(
    (types.int64[::1], types.float32[:, :, ::1], types.float32[:, :, :, ::1]), Prototypes
)


def random_rules(prototypes: Prototypes, count: int, n_rules: int, limit: int, key: int) -> Rules:
    room = min(MOST_CLAUSES, len(prototypes.columns))
    rules = np.zeros((count, len(prototypes.extents), n_rules, room), CLAUSE)
    _random_rules(prototypes, limit, key, new_counter(), rules)
    return rules


def breed(
    prototypes: Prototypes,
    rules: Rules,
    parents: NDArray[np.int64],
    limit: int,
    key: int,
    crossover: float = CROSSOVER,
    mutation: float = MUTATION,
) -> Rules:
    """A child for each pair of parents, of size `limit` at most."""
    children = rules.view(np.uint8).take(parents[:, 0], axis=0).view(CLAUSE)
    _breed(prototypes, rules, parents, crossover, mutation, limit, key, new_counter(), children)
    return children


def sizes(rules: Rules) -> NDArray[np.int64]:
    """Clauses plus rules."""
    out = np.empty(len(rules), np.int64)
    _sizes(rules, out)
    return out


@subroutine
def _length(rule: Rules) -> int:
    n = 0
    while n < len(rule) and rule[n]["width"] > 0:
        n += 1
    return n


@subroutine
def _size(individual: Rules) -> int:
    size = 0
    for label in range(individual.shape[0]):
        for slot in range(individual.shape[1]):
            n = _length(individual[label, slot])
            size += n + (n > 0)
    return size


@subroutine
def _any_rule(own: Rules, counter: Counter) -> int:
    while True:
        slot = below(counter, len(own))
        if own[slot, 0]["width"] > 0:
            return slot


@subroutine
def _place_of(rule: Rules, column: int) -> int:
    for at in range(_length(rule)):
        if rule[at]["column"] == column:
            return at
    return -1


@subroutine
def _draw_clause(
    prototypes: Prototypes, label: int, rule: Rules, at: int, counter: Counter
) -> None:
    """On a column that the rule's other clauses lack."""
    while True:
        reach = len(prototypes.columns)
        reach = min(reach, FAVOURED) if uniform(counter) < 0.5 else reach
        column = prototypes.columns[below(counter, reach)]
        place = _place_of(rule, column)
        if place < 0 or place == at:
            break
    extent, clause = prototypes.extents[label], rule[at]
    clause["column"] = column
    clause["centre"] = extent[0, column] + uniform(counter) * (
        extent[1, column] - extent[0, column]
    )
    clause["width"] = max(NARROWEST, (0.5 + 1.5 * uniform(counter)) * extent[2, column])


@subroutine
def _drop_clause(rule: Rules, at: int) -> None:
    last = _length(rule) - 1
    rule[at] = rule[last]
    rule[last]["width"] = 0.0


@subroutine
def _trim(individual: Rules, limit: int, counter: Counter) -> None:
    """Drop random rules, or clauses of a class's only rule, down to a size of `limit`."""
    excess = _size(individual) - limit
    while excess > 0:
        own = individual[below(counter, len(individual))]
        rule, n_rules = own[_any_rule(own, counter)], 0
        n = _length(rule)
        for slot in range(len(own)):
            n_rules += own[slot, 0]["width"] > 0
        if n_rules > 1:
            for at in range(n):
                rule[at]["width"] = 0.0
            excess -= n + 1
        elif n > 1:
            _drop_clause(rule, below(counter, n))
            excess -= 1


@subroutine
def _cross(own: Rules, donor: Rules, counter: Counter) -> None:
    """A donor's rule takes a rule's place, which cleaning may have emptied; or a clause does."""
    given = donor[_any_rule(donor, counter)]
    if uniform(counter) < 0.5:
        rule = own[below(counter, len(own))]
        for at in range(len(rule)):
            rule[at] = given[at]
    else:
        rule, source = own[_any_rule(own, counter)], below(counter, _length(given))
        at = _place_of(rule, given[source]["column"])
        rule[at if at >= 0 else below(counter, _length(rule))] = given[source]


@subroutine
def _mutate(prototypes: Prototypes, label: int, rule: Rules, counter: Counter) -> None:
    n = _length(rule)
    at = below(counter, n)
    if uniform(counter) >= RESHAPING:
        clause = rule[at]
        clause["centre"] += STEP * clause["width"] * bell(counter)
        width = clause["width"] * math.exp(STEP * bell(counter))
        clause["width"] = min(WIDEST, max(NARROWEST, width))
        return
    change = below(counter, 3)
    if change == 0 and n > 1:
        _drop_clause(rule, at)
    else:
        _draw_clause(prototypes, label, rule, n if change == 1 and n < len(rule) else at, counter)


@compiled(types.void, RULES, types.int64[::1])
def _sizes(rules: Rules, out: Any) -> None:
    for index in range(len(rules)):
        out[index] = _size(rules[index])


@compiled(types.void, _PROTOTYPES, types.int64, types.int64, COUNTER, RULES)
def _random_rules(
    prototypes: Prototypes, limit: int, key: int, counter: Counter, out: Rules
) -> None:
    count, n_classes, n_rules, room = out.shape
    for index in range(count):
        restart(counter, key, index)
        for label in range(n_classes):
            for slot in range(n_rules):
                rule = out[index, label, slot]
                for at in range(1 + below(counter, min(FIRST_CLAUSES, room))):
                    _draw_clause(prototypes, label, rule, at, counter)
                    if slot < prototypes.clusters.shape[1]:
                        cluster, clause = prototypes.clusters[label, slot], rule[at]
                        clause["centre"] = cluster[0, clause["column"]]
                        clause["width"] = max(NARROWEST, cluster[1, clause["column"]])
        _trim(out[index], limit, counter)


@compiled(
    types.void,
    _PROTOTYPES,
    RULES,
    types.int64[:, ::1],
    *[types.float64] * 2,
    *[types.int64] * 2,
    COUNTER,
    RULES,
)
def _breed(
    prototypes: Prototypes,
    rules: Rules,
    parents: Any,
    crossover: float,
    mutation: float,
    limit: int,
    key: int,
    counter: Counter,
    children: Rules,
) -> None:
    for index in range(len(children)):
        restart(counter, key, index)
        label, draw = below(counter, children.shape[1]), uniform(counter)
        own = children[index, label]
        if draw < crossover:
            _cross(own, rules[parents[index, 1], label], counter)
        elif draw < crossover + mutation:
            _mutate(prototypes, label, own[_any_rule(own, counter)], counter)
        _trim(children[index], limit, counter)
