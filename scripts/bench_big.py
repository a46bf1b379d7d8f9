"""Wall time and memory of a default run on a long float32 table. Other flags go to the run.

Memory is the proportional set size summed over all ranks, which needs Linux.
"""

import os
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarking import (
    Row,
    comparison,
    make_parser,
    run_training,
    show,
    synthetic_table,
    write_table,
)
from processes import MB, descendants, memory

TARGET_SECONDS, ALLOWANCE_PER_RANK, TOLERATED_GROWTH = 180.0, 400 * MB, 1.05
SAMPLE_SECONDS = 0.25


def watched_run(ranks: int, *arguments: object) -> tuple[Row, dict[float, int]]:
    """The summary, and the memory by seconds since the start."""
    start, trace = time.perf_counter(), {}
    with ThreadPoolExecutor(1) as pool:
        run = pool.submit(run_training, ranks, *arguments)
        while not run.done():
            sizes = [memory(pid, "smaps_rollup", "Pss") for pid in descendants(os.getpid())]
            trace[time.perf_counter() - start] = sum(sizes)
            time.sleep(SAMPLE_SECONDS)
    return run.result(), trace


def growth(trace: dict[float, int], searching: float, other: float) -> float | None:
    """The peak in the second half of the search over that in the first; None if it is too short.

    However the other seconds divide into before and after, these samples are of the search.
    """
    sizes = [size for seconds, size in trace.items() if other <= seconds <= searching]
    half = len(sizes) // 2
    return max(sizes[half:]) / max(sizes[:half]) if half > 1 else None


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--columns", type=int, default=20)
    parser.add_argument("--ranks", type=int, default=2)
    parser.add_argument("--format", choices=("h5", "parquet"), default="h5")
    options, flags = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"big.{options.format}")
        write_table(path, *synthetic_table(options.rows, options.columns))
        run_training(1, "--generations", 1)  # so that compiling is not measured
        summary, trace = watched_run(options.ranks, path, *flags)
    wall, searching = summary["wall_seconds"], summary["search_seconds"]
    allowed = 2 * 4 * options.rows * options.columns + options.ranks * ALLOWANCE_PER_RANK
    figures = [
        ("wall seconds", wall, TARGET_SECONDS),
        ("seconds to start, prepare and score", wall - searching, None),
        ("peak memory, MB", max(trace.values()) / MB, allowed / MB),
        ("memory, late over early", growth(trace, searching, wall - searching), TOLERATED_GROWTH),
        *((name, summary[name], None) for name in ("generations", "size", "test_accuracy")),
    ]
    rows = [comparison(case, options.rows, ours, None, target) for case, ours, target in figures]
    show(rows, f"{path.name} on {options.ranks} ranks; targets are upper limits", options.json)


if __name__ == "__main__":
    main()
