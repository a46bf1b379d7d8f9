"""Speedup of a fixed job on more ranks, by islands, shards and the grid, in `search_seconds`."""

import os
import tempfile
from pathlib import Path
from statistics import median

from benchmarking import Row, make_parser, run_training, show, synthetic_table, write_table

from parallelgp.config import METHODS

TARGET_EFFICIENCY = 0.9


def study(
    data: Path,
    ranks: list[int],
    generations: int,
    repeats: int,
    method: str = "terms",
    topology: str = "ring",
) -> list[Row]:
    """`speedups` has the figure of each repeat."""
    job = [data, "--islands", max(ranks), "--generations", generations]
    job += ["--method", method, "--topology", topology, *["--sample", "all"] * (method == "terms")]
    plans = [("one rank", 1, 1)]
    for n in ranks:
        plans += [("islands", n, 1), ("shards", n, n)] if topology == "ring" else [("grid", n, 1)]
    rounds = [
        [run_training(n, *job, "--shards", shards) for _, n, shards in plans]
        for _ in range(repeats)
    ]
    if len({run["model"] for runs in rounds for run in runs}) != 1:
        raise AssertionError("the runs did not do the same work: their models differ")
    serial, *times = ([run["search_seconds"] for run in runs] for runs in zip(*rounds, strict=True))
    return [
        {
            "case": f"{n} ranks, by {case}",
            "rows": rounds[0][0]["rows"],
            "ours": median(seconds),
            "peer": median(serial),
            "ratio": (ratio := median(serial) / median(seconds)),
            "target": TARGET_EFFICIENCY * n,
            "efficiency": ratio / n,
            "speedups": [round(one / many, 2) for one, many in zip(serial, seconds, strict=True)],
        }
        for (case, n, _), seconds in zip(plans[1:], times, strict=True)
    ]


def main() -> None:
    parser = make_parser(__doc__)
    powers = [2**power for power in range(1, max(2, (os.cpu_count() or 2).bit_length()))]
    parser.add_argument("--ranks", type=int, nargs="+", default=powers)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--generations", type=int, default=36)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--method", choices=METHODS, default="terms")
    parser.add_argument("--topology", choices=("ring", "grid"), default="ring")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        data = write_table(Path(folder, "table.parquet"), *synthetic_table(arguments.rows, 20, 3))
        job = arguments.generations, arguments.repeats, arguments.method, arguments.topology
        rows = study(data, arguments.ranks, *job)
    show(
        rows,
        "Seconds (peer: one rank), median of the repeats; ratio is the speedup",
        arguments.json,
    )


if __name__ == "__main__":
    main()
