"""The rows and targets of `bench_kernel.py` and `bench_search.py`, which time themselves.

Both sides share a process there, so the memory is that of the two together.
"""

from benchmarking import Row

from features import Step, cases, options
from features.timing import Side, facts_of


def evaluate_trees(primitives: str, scale: float) -> Step:
    from bench_kernel import SHAPES, measure

    shapes = [(rows, max(200, round(count * scale))) for rows, count in SHAPES]
    return lambda: {"rows": [measure(primitives, *shape) for shape in shapes]}


def search(rows: int, scale: float) -> Step:
    import bench_search

    bench_search.SEEDS = range(1)  # Operon takes most of a minute for each
    bench_search.GENERATIONS = max(2, round(bench_search.GENERATIONS * scale))
    return lambda: {"rows": bench_search.measure(rows)}


def adopted(side: Side, unit: str) -> list[Row]:
    shared = {"unit": unit, "our_mb": round(side.megabytes)}
    return [
        row | shared | {"against": "gplearn" if "gplearn" in row["case"] else "Operon"}
        for row in side.facts["rows"]
        if row["peer"]
    ]


@cases("kernel", ["arithmetic", "mixed"])
def kernel(primitives: str) -> list[Row]:
    return adopted(facts_of(evaluate_trees, primitives, options.scale), "Gnodes/s")


@cases("search", ["small", "large"])
def whole_runs(size: str) -> list[Row]:
    rows = 150 if size == "small" else 10_000
    return adopted(facts_of(search, rows, options.scale), "trees/s")
