"""Tree evaluation beside Operon: the same random trees of 10 to 50 nodes, on one core.

Our time includes assembling the trees and three exact fitness sums. Operon's is the best of its
routes, with or without a fitness.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyoperon as op
from benchmarking import Row, best_cpu_seconds, comparison, make_parser, show, synthetic_table

from parallelgp.kernel.machine import tree_sums, tree_values
from parallelgp.kernel.tiles import REGISTER, take_rows, to_tiles
from parallelgp.kernel.trees import ARITY, CALL, CONSTANT, KINDS, LEAF, Trees, empty_trees, lengths

ARITHMETIC = ("add", "sub", "mul", "div")
PRIMITIVE_SETS = {"arithmetic": ARITHMETIC, "mixed": (*ARITHMETIC, "exp", "tanh", "sqrtabs")}
TARGETS = {"arithmetic": 15, "mixed": 8} if REGISTER == 16 else {"arithmetic": 8, "mixed": 2}
FEW_ROWS_TARGETS = {"arithmetic": 10, "mixed": 6} if REGISTER == 16 else {}
COLUMNS = 36
# Few rows get many trees, or the branch predictor would learn them from one repeat to the next.
SHAPES = ((150, 10_000), (4_435, 2_000), (200_000, 200))


def random_trees(primitives: tuple[str, ...], count: int) -> Trees:
    """A fifth of the leaves are constants."""
    rng, kinds = np.random.default_rng(0), [KINDS[name] for name in primitives]

    def grow(size: int) -> list[tuple[int, int, int, float, float]]:
        fitting = [kind for kind in kinds if ARITY[kind] < size]
        if not fitting:
            column = (LEAF, 1, int(rng.integers(COLUMNS)), 1.0, 0.0)
            return [(CONSTANT, 1, 0, rng.normal(), 0.0) if rng.random() < 0.2 else column]
        kind = fitting[rng.integers(len(fitting))]
        first = size - 1 if ARITY[kind] == 1 else 1 + 2 * int(rng.integers((size - 1) // 2))
        nodes = grow(first) + (grow(size - 1 - first) if ARITY[kind] == 2 else [])
        return [*nodes, (kind, len(nodes) + 1, 0, 0.0, 0.0)]

    trees = empty_trees(count, 50)
    for tree in trees:
        nodes = grow(int(rng.integers(10, 51)))
        tree[: len(nodes)] = nodes
    return trees


def to_operon(tree: Trees, variables: list[Any]) -> Any:
    names = {kind: name.capitalize() for name, kind in KINDS.items()}
    stack: list[list[Any]] = []
    for kind, _, column, scale, _ in tree.tolist():
        if kind >= CALL:  # Operon stores the first argument last
            arguments = [node for _ in range(ARITY[kind]) for node in stack.pop()]
            stack.append([*arguments, op.Node(getattr(op.NodeType, names[kind]))])
        elif kind == CONSTANT:
            stack.append([op.Node.Constant(scale)])
        elif kind == LEAF:
            stack.append([op.Node.Variable(scale)])
            stack[-1][0].HashValue = variables[column].Hash
    return op.Tree(stack[0]).UpdateNodes()


def operon_routes(trees: Trees, x: Any, y: Any) -> Iterator[tuple[str, Any]]:
    """Each way to evaluate the trees, after checking that Operon computes what we do."""
    values = np.asfortranarray(np.column_stack([x, y]), np.float32)  # the Dataset only borrows it
    data, n_rows = op.Dataset(values), len(x)
    variables = sorted(data.Variables, key=lambda variable: variable.Index)
    theirs = [to_operon(tree, variables) for tree in trees]

    ours = take_rows(tree_values(trees[:200], to_tiles(x[:150].T)), np.arange(150)).T.ravel()
    found = np.zeros_like(ours)
    op.EvaluateTrees(theirs[:200], data, op.Range(0, 150), found, 1)
    finite = np.isfinite(ours) & np.isfinite(found)
    if finite.mean() < 0.8 or np.isclose(found, ours, rtol=1e-3, atol=1e-4)[finite].mean() < 0.97:
        raise AssertionError("Operon computes other values than we do")

    for block in {n_rows, min(n_rows, 8192), min(n_rows, 1024)}:  # small ones stay in cache
        out = np.zeros(len(theirs) * block, np.float32)
        spans = [op.Range(start, min(start + block, n_rows)) for start in range(0, n_rows, block)]
        yield (
            f"EvaluateTrees/{block}",
            lambda out=out, spans=spans: [op.EvaluateTrees(theirs, data, s, out, 1) for s in spans],
        )
    problem, dispatch, metric = op.Problem(data), op.DispatchTable(), op.MSE()
    problem.TrainingRange, problem.Target = op.Range(0, n_rows), variables[-1]
    rows = op.Range(0, n_rows)
    yield "Evaluate", lambda: [len(op.Evaluate(dispatch, tree, data, rows)) for tree in theirs]
    evaluator, rng = op.Evaluator(problem, dispatch, metric, False), op.RandomGenerator(0)
    individuals = [op.Individual() for _ in theirs]
    for individual, tree in zip(individuals, theirs, strict=True):
        individual.Genotype = tree
    yield "Evaluator", lambda: [evaluator(rng, individual) for individual in individuals]


def measure(name: str, n_rows: int, count: int) -> Row:
    x, y = synthetic_table(n_rows, COLUMNS)
    trees = random_trees(PRIMITIVE_SETS[name], count)
    tiles, targets = to_tiles(x.T), to_tiles(np.stack([np.ones(n_rows), y]), padding=0)
    work = lengths(trees).sum() * n_rows / 1e9
    ours = work / best_cpu_seconds(lambda: tree_sums(trees, tiles, targets, 1), 9)
    routes = {route: work / best_cpu_seconds(job, 3) for route, job in operon_routes(trees, x, y)}
    best = max(routes, key=routes.__getitem__)
    target = (TARGETS if n_rows >= 4000 else FEW_ROWS_TARGETS).get(name)
    return comparison(f"kernel, {name}", n_rows, ours, routes[best], target, peer_route=best)


def main() -> None:
    as_json = make_parser(__doc__).parse_args().json
    rows = [measure(name, *shape) for name in PRIMITIVE_SETS for shape in SHAPES]
    show(rows, f"Billion node-rows per CPU second, with {32 * REGISTER}-bit vectors", as_json)


if __name__ == "__main__":
    main()
