"""What ten times the rows, columns or classes cost, in fits of a fixed number of generations.

Memory is the peak of what a fit allocates, since a process's size is mostly its libraries.
"""

import time
import tracemalloc

from benchmarking import Row

from features import Step, cases, options, scaled
from features.inputs import Table, table
from features.methods import SETTINGS, fit
from features.timing import facts_of

BASE = {"rows": 3000, "columns": 20, "classes": 3}
FACTOR, LIMIT, GENERATIONS = 10, 12.0, 30


def fit_each(tables: list[Table], method: str, generations: int, cpu: bool) -> Step:
    clock = time.process_time if cpu else time.perf_counter

    def costs(data: Table) -> dict[str, float]:
        step = fit(data, {"method": method, "generations": generations})
        tracemalloc.start()
        step()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        start = clock()
        step()
        return {"time": clock() - start, "memory": peak}

    fit(tables[0], {"method": method, "generations": generations})()  # loads the kernel
    return lambda: {"costs": [costs(data) for data in tables]}


@cases("growth", SETTINGS)
def growth(method: str) -> list[Row]:
    base = BASE | {"rows": scaled(BASE["rows"], 300)}
    shapes = [base, *(base | {axis: FACTOR * base[axis]} for axis in base)]
    tables = [table(**shape, scale=False) for shape in shapes]
    side = facts_of(fit_each, tables, method, scaled(GENERATIONS, 6), options.cpu)
    before, *others = side.facts["costs"]
    return [
        {"case": f"growth {method}, {FACTOR}x {axis}, {cost}", "rows": data.rows, "unit": "times"}
        | {"ours": (times := after[cost] / before[cost]), "peer": LIMIT, "ratio": LIMIT / times}
        | {"target": 1.0, "our_mb": round(side.megabytes), "against": "a limit"}
        for axis, data, after in zip(base, tables[1:], others, strict=True)
        for cost in before
    ]
