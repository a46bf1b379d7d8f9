"""Strong and weak scaling: measured on two ranks, and projected further by a fitted cost model.

The job is a three-class table of 20 columns, with --sample all and a fixed number of generations.
"""

import itertools
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from benchmarking import Row, make_parser, run_training, show, synthetic_table, write_table
from cost_model import CostModel, Layout, Network

from parallelgp import GPClassifier
from parallelgp.methods.terms.method import Terms

GENERATIONS, COLUMNS, CLASSES = 24, 20, 3
REPEATS = 3  # the fastest counts: a pause of the machine would be multiplied by the projection
JOB = Layout(rows=4_000_000, islands=64)
SHARED_MEMORY = Network("shared memory", 2e-6, 5e9)
NETWORK = Network("100 Gbit/s, 5 microseconds a message", 5e-6, 12.5e9)
FITTED = [Layout(*sizes) for sizes in itertools.product((5_000, 100_000, 400_000), (1, 4))]
FITTED += [Layout(5_000, JOB.islands)]  # or the cost of each island would be a long extrapolation
STRONG = [Layout(800_000, 4), Layout(800_000, 4, 2), Layout(800_000, 4, 2, 2)]
WEAK = {"islands": (Layout(800_000, 2), STRONG[1]), "shards": (Layout(400_000, 4), STRONG[2])}


def measure(layout: Layout, folder: Path) -> Row:
    path = folder / f"{layout.rows}.parquet"
    if not path.exists():
        write_table(path, *synthetic_table(layout.rows, COLUMNS, CLASSES))
    job = ["--test", 0, "--sample", "all", "--generations", GENERATIONS]
    job += ["--islands", layout.islands, "--shards", layout.shards]
    runs = [run_training(layout.ranks, path, *job) for _ in range(REPEATS)]
    return min(runs, key=lambda run: run["search_seconds"])


def time_each_island() -> Any:
    """The scoring time of 64 islands in each generation of a real search."""
    seconds, score = [], Terms.measure

    def timed(method: Terms, genes: Any) -> Any:
        start = time.process_time()
        sums = score(method, genes)
        if len(sums) == method.settings.population:
            seconds.append(time.process_time() - start)
        return sums

    Terms.measure = timed
    try:
        classifier = GPClassifier(islands=JOB.islands, generations=GENERATIONS, sample="all")
        classifier.fit(*synthetic_table(20_000, COLUMNS, CLASSES))
    finally:
        Terms.measure = score
    return np.reshape(seconds, (-1, JOB.islands))


def measured_rows(runs: dict[Layout, Row], model: CostModel) -> Iterator[Row]:
    strong = {"islands": (STRONG[0], STRONG[1]), "shards": (STRONG[0], STRONG[2])}
    for kind, pairs in ("strong", strong), ("weak", WEAK):
        for way, (one, two) in pairs.items():
            serial, seconds = runs[one]["search_seconds"], runs[two]["search_seconds"]
            row = make_row(f"measured, {kind}, by {way}", two, serial, seconds, kind == "strong")
            yield row | {"model_says": model.seconds(two, SHARED_MEMORY)}


def projected_rows(model: CostModel, counts: list[int]) -> Iterator[Row]:
    """Strong: the job as it is. Weak: an island and a million rows for each rank."""
    for kind, way, ranks in itertools.product(
        ("strong", "weak"), ("islands", "shards", "both"), counts
    ):
        shards = {"islands": 1, "shards": ranks, "both": 2 ** ((ranks.bit_length() - 1) // 2)}[way]
        if kind == "strong":
            layout, alone = JOB._replace(ranks=ranks, shards=shards), JOB
        else:
            alone = Layout(1_000_000, 1)
            layout = Layout(alone.rows * shards, ranks // shards, ranks, shards)
        if ranks > layout.islands * shards:  # some would have no island
            continue
        serial, seconds = model.seconds(alone, NETWORK), model.seconds(layout, NETWORK)
        row = make_row(f"projected, {kind}, by {way}", layout, serial, seconds, kind == "strong")
        yield row | {"target": 0.85 * ranks if (kind, ranks) == ("strong", 64) else None}


def make_row(case: str, layout: Layout, serial: float, seconds: float, strong: bool) -> Row:
    speedup = serial / seconds * (1 if strong else layout.ranks)
    figures = {"ours": seconds, "peer": serial, "ratio": speedup, "target": None}
    return {"case": case, **layout._asdict(), **figures, "efficiency": speedup / layout.ranks}


def plot(rows: list[Row], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure((10, 4), layout="constrained")
    for axes, kind in zip(figure.subplots(1, 2, sharey=True), ("strong", "weak"), strict=True):
        for case, group in itertools.groupby(rows, lambda row: row["case"]):
            if kind in case:
                points = [(row["ranks"], row["efficiency"]) for row in group]
                colour = f"C{['islands', 'shards', 'both'].index(case.split()[-1])}"
                style = "o" if "measured" in case else "--"
                axes.plot(*zip(*points, strict=True), style, color=colour, label=case)
        axes.set(xlabel="ranks", ylabel="efficiency", ylim=(0, 1.1), title=f"{kind} scaling")
        axes.set_xscale("log", base=2)
        axes.legend()
    figure.savefig(path)


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--plot", metavar="FILE", type=Path, help="draw the efficiencies")
    arguments = parser.parse_args()
    layouts = dict.fromkeys([*FITTED, *STRONG, *(one for one, _ in WEAK.values())])
    with tempfile.TemporaryDirectory() as folder:
        runs = {layout: measure(layout, Path(folder)) for layout in layouts}
    island_seconds = np.min([time_each_island() for _ in range(REPEATS)], axis=0)
    model = CostModel.fit([runs[layout] for layout in [*FITTED, *STRONG[1:]]], island_seconds)
    measured = list(measured_rows(runs, model))
    if arguments.plot:
        plot([*measured, *projected_rows(model, [2**power for power in range(11)])], arguments.plot)
    title = f"Seconds (peer: one rank) and speedup. Projections assume {NETWORK.name}"
    show([*measured, *projected_rows(model, [64, 1024])], title, arguments.json)


if __name__ == "__main__":
    main()
