"""Making and varying trees. Each operator works out the room first, so no child is too large."""

from typing import Any, NamedTuple

import numpy as np
from numba import types
from numpy.typing import NDArray

from parallelgp.kernel.compiler import compiled, subroutine
from parallelgp.kernel.hints import either, inlined, prefetch
from parallelgp.kernel.randomness import (
    COUNTER,
    Counter,
    bell,
    below,
    log_uniform,
    new_counter,
    restart,
    uniform,
    weighted,
)
from parallelgp.kernel.trees import (
    ARITY,
    CALL,
    CONSTANT,
    KINDS,
    LEAF,
    TREES,
    Trees,
    empty_trees,
    length,
)

CROSS, REGROW, WRAP, BEND, UNWRAP, POINT, NUDGE, NUDGE_ALL, RESCALE = range(9)
OPERATOR_ODDS = np.cumsum([0.15, 0.1, 0.2, 0.05, 0.08, 0.15, 0.17, 0.1, 0.05])
REGROWN_NODES = 5
_ADD = KINDS["add"]


class Grammar(NamedTuple):
    """What trees are made of. Odds are running sums of weights."""

    kinds: NDArray[np.int64]
    """The primitives to draw from."""
    column_odds: NDArray[np.float64]
    is_indicator: NDArray[np.bool_]
    """By column: it holds only 0 and 1, and so will its leaves' centres."""
    anchors: NDArray[np.float32]
    """Rows of the data. A child's new leaves are all centred on one of them."""
    arities: NDArray[np.int64] = ARITY
    """By kind."""


_INTEGERS = types.int64[::1]
_GRAMMAR = types.NamedTuple(
    (_INTEGERS, types.float64[::1], types.boolean[::1], types.float32[:, ::1], _INTEGERS), Grammar
)


def random_trees(grammar: Grammar, count: int, up_to: int, max_nodes: int, key: int) -> Trees:
    """Trees whose lengths are spread evenly from 1 to `up_to`."""
    trees = empty_trees(count, max_nodes)
    _random_trees(grammar, min(up_to, max_nodes), key, new_counter(), trees)
    return trees


def breed(grammar: Grammar, trees: Trees, parents: NDArray[np.int64], key: int) -> Trees:
    """A child for each pair of parents, by one crossover or mutation."""
    children, spare = empty_trees(len(parents), trees.shape[1]), empty_trees(1, trees.shape[1])
    _breed(grammar, trees, parents, key, new_counter(), spare, children)
    return children


@inlined
def _set_leaf(grammar: Grammar, anchor: int, counter: Counter, node: Any) -> None:
    node.kind, node.span = LEAF, 1
    node.column = weighted(counter, grammar.column_odds)
    node.centre = grammar.anchors[anchor, node.column]
    size = 1.0 if grammar.is_indicator[node.column] else log_uniform(counter, 0.5, 2.0)
    node.scale = size * either(uniform(counter) < 0.5, 1, -1)


@inlined
def _set_call(node: Any, kind: int, span: int) -> None:
    node.kind, node.span, node.column, node.scale, node.centre = kind, span, 0, 0.0, 0.0


@inlined
def _draw_kind(grammar: Grammar, counter: Counter, least: int, most: int) -> int:
    """A primitive whose arity is from `least` to `most`, or LEAF if there is none."""
    fitting = 0
    for kind in grammar.kinds:
        fitting += (least <= grammar.arities[kind]) & (grammar.arities[kind] <= most)
    skip, drawn = below(counter, fitting), LEAF
    for kind in grammar.kinds:
        fits = (least <= grammar.arities[kind]) & (grammar.arities[kind] <= most)
        drawn, skip = either(fits & (skip == 0), kind, drawn), skip - fits
    return drawn


@subroutine
def _grow(grammar: Grammar, anchor: int, counter: Counter, budget: int, out: Trees) -> int:
    """Write a random tree of at most `budget` nodes, and return its length."""
    end = pending = 0  # `pending` subtrees still wait for a parent
    can_join = _draw_kind(grammar, counter, np.int64(2), np.int64(2)) != LEAF
    has_wide = False
    for kind in grammar.kinds:
        has_wide |= grammar.arities[kind] > 2
    while True:
        # Joining the pending subtrees takes pending - 1 nodes; the rest is spare.
        spare = budget - end - (pending - 1)
        unary_fits = spare > 0 and (end == 0 or grammar.arities[out[end - 1]["kind"]] != 1)
        # Three subtrees are seldom pending, so new leaves make up the arguments of wide calls.
        most = budget - end + pending - 1 if has_wide else pending
        kind = _draw_kind(grammar, counter, np.int64(1 if unary_fits else 2), most)
        wants_leaf = pending == 0 or (spare >= 2 and can_join and uniform(counter) < 0.5)
        if wants_leaf or (kind == LEAF and spare >= 2 and can_join):
            _set_leaf(grammar, anchor, counter, out[end])
        elif kind == LEAF:
            return end
        else:
            while pending < grammar.arities[kind]:
                _set_leaf(grammar, anchor, counter, out[end])
                end, pending = end + 1, pending + 1
            span = 1
            for _ in range(grammar.arities[kind]):
                span += out[end - span]["span"]
            _set_call(out[end], kind, span)
        pending += 1 - grammar.arities[out[end]["kind"]]
        end += 1


@inlined
def copy_nodes(source: Trees, start: int, stop: int, out: Trees, at: int) -> int:
    for i in range(stop - start):
        out[np.uint64(at + i)] = source[np.uint64(start + i)]
    return at + stop - start


@subroutine
def splice(tree: Trees, size: int, cut: int, donor: Trees, graft: int, child: Trees) -> None:
    """Write `tree`, with the subtree that ends at `cut` replaced by the donor's at `graft`."""
    start = cut + 1 - tree[cut]["span"]
    growth = donor[graft]["span"] - tree[cut]["span"]
    at = copy_nodes(tree, np.int64(0), start, child, np.int64(0))
    copy_nodes(donor, graft + 1 - donor[graft]["span"], graft + 1, child, at)
    for i in range(cut + 1, size):
        node, place = tree[np.uint64(i)], np.uint64(i + growth)
        child[place] = node
        child[place]["span"] = node["span"] + either(i - node["span"] < start, growth, 0)


@inlined
def _nudge(grammar: Grammar, counter: Counter, step: float, node: Any) -> None:
    if node.kind == CONSTANT:
        node.scale += step * bell(counter)
    if node.kind != LEAF:
        return
    node.scale *= np.exp(step * bell(counter))
    if not grammar.is_indicator[node.column]:
        node.centre += step * bell(counter) / max(1.0, abs(node.scale))


@subroutine
def _mutate_in_place(
    grammar: Grammar, anchor: int, counter: Counter, operator: int, child: Trees, at: int
) -> None:
    """The operators that keep the shape. `child` is exactly the tree."""
    if operator == NUDGE_ALL:
        step = log_uniform(counter, 0.02, 0.5)
        for i in range(len(child)):
            _nudge(grammar, counter, step, child[i])
    elif operator == RESCALE:
        factor = np.exp(0.5 * bell(counter))
        for i in range(at + 1 - child[at]["span"], at + 1):
            child[i]["scale"] *= factor
    elif operator == NUDGE:
        while child[at]["kind"] >= CALL:
            at -= 1
        _nudge(grammar, counter, log_uniform(counter, 0.02, 1.0), child[at])
    elif child[at]["kind"] >= CALL:
        arity = grammar.arities[child[at]["kind"]]
        child[at]["kind"] = _draw_kind(grammar, counter, arity, arity)
    elif child[at]["kind"] == LEAF and uniform(counter) < 0.3:
        child[at]["centre"] = grammar.anchors[anchor, child[at]["column"]]
    else:
        _set_leaf(grammar, anchor, counter, child[at])


@subroutine
def _wrap(
    grammar: Grammar, anchor: int, counter: Counter, tree: Trees, cut: int, room: int, out: Trees
) -> int:
    """Write the subtree at `cut` under a new call if that fits in `room`, and return the length."""
    span = tree[cut]["span"]
    kind = _draw_kind(grammar, counter, 1 + (grammar.arities[tree[cut]["kind"]] == 1), room - span)
    arity = grammar.arities[kind]
    place = below(counter, arity) if arity > 2 else 0
    for leaf in range(place):
        _set_leaf(grammar, anchor, counter, out[leaf])
    end = copy_nodes(tree, cut + 1 - span, cut + 1, out, place)
    if kind == LEAF:
        return end
    for argument in range(place + 1, arity):
        budget = min(room - end - (arity - argument), 1 + below(counter, 2))
        end += _grow(grammar, anchor, counter, budget, out[end:])
    _set_call(out[end], kind, end + 1)
    return end + 1


@subroutine
def _bend(grammar: Grammar, counter: Counter, tree: Trees, cut: int, room: int, out: Trees) -> int:
    """Write f(subtree + constant), for a unary f, if that fits in `room`; return the length."""
    end = copy_nodes(tree, cut + 1 - tree[cut]["span"], cut + 1, out, np.int64(0))
    kind, can_add = _draw_kind(grammar, counter, np.int64(1), np.int64(1)), False
    for other in grammar.kinds:
        can_add |= other == _ADD
    if kind == LEAF or not can_add or end + 3 > room:
        return end
    _set_call(out[end], np.int64(CONSTANT), np.int64(1))
    out[end]["scale"] = 1.5 * bell(counter)
    _set_call(out[end + 1], np.int64(_ADD), end + 2)
    _set_call(out[end + 2], kind, end + 3)
    return end + 3


@compiled(types.void, _GRAMMAR, types.int64, types.int64, COUNTER, TREES)
def _random_trees(grammar: Grammar, up_to: int, key: int, counter: Counter, trees: Trees) -> None:
    for index in range(len(trees)):
        restart(counter, key, index)
        anchor = below(counter, len(grammar.anchors))
        _grow(grammar, anchor, counter, 1 + below(counter, up_to), trees[index])


@compiled(types.void, _GRAMMAR, TREES, types.int64[:, ::1], types.int64, COUNTER, TREES, TREES)
def _breed(
    grammar: Grammar,
    trees: Trees,
    parents: NDArray[np.int64],
    key: int,
    counter: Counter,
    spare: Trees,
    children: Trees,
) -> None:
    for index in range(len(children)):
        restart(counter, key, index)
        prefetch(trees[parents[min(index + 1, len(children) - 1), 0]])
        tree, child, donor = trees[parents[index, 0]], children[index], spare[0]
        size, anchor = length(tree), below(counter, len(grammar.anchors))
        operator, cut = weighted(counter, OPERATOR_ODDS), below(counter, size)
        room = len(child) - size + tree[cut]["span"]
        if operator == CROSS:
            donor = trees[parents[index, 1]]
            graft = below(counter, length(donor))
            while donor[graft]["span"] > room:
                graft -= 1
        elif operator == REGROW:
            budget = 1 + below(counter, min(room, REGROWN_NODES))
            graft = _grow(grammar, anchor, counter, budget, donor) - 1
        elif operator == BEND and tree[cut]["kind"] >= CALL:  # a leaf has its own centre
            graft = _bend(grammar, counter, tree, cut, room, donor) - 1
        elif operator in (WRAP, BEND):
            graft = _wrap(grammar, anchor, counter, tree, cut, room, donor) - 1
        elif operator == UNWRAP and size > 1:
            while tree[cut]["kind"] < CALL:
                cut += 1
            donor, graft = tree, cut - 1
            arity = grammar.arities[tree[cut]["kind"]]
            for _ in range(arity - 1 - below(counter, arity)):
                graft -= tree[graft]["span"]
        else:
            copy_nodes(tree, np.int64(0), size, child, np.int64(0))
            _mutate_in_place(grammar, anchor, counter, operator, child[:size], cut)
            continue
        splice(tree, size, cut, donor, graft, child)
