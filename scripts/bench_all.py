"""Every feature, through each of its interfaces, beside a peer or a stated baseline.

docs/benchmarks.md says what each row compares. The status is 1 only if a row fails to run.
"""

import compileall
import sys
import tempfile
import time
import traceback
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarking import Row, cell, make_parser, show
from features import Case, all_cases, options

import parallelgp

WORST = 15
WIDTHS = {"case": 40, "rows": 9, "ours": 9, "peer": 9, "unit": 9, "ratio": 7, "target": 6}
WIDTHS |= {"result": 6, "our_mb": 6, "peer_mb": 7, "against": 0}


def line(row: Row) -> str:
    case, *others = (cell(row.get(key)) for key in WIDTHS)
    first, *widths = WIDTHS.values()
    return "  ".join([case.ljust(first), *map(str.rjust, others, widths)])


def is_chosen(name: str, choices: Sequence[str]) -> bool:
    words = set(name.replace(",", " ").split())
    return any(words.issuperset(choice.replace(",", " ").split()) for choice in choices)


def rows_of(name: str, case: Case) -> Iterator[Row]:
    try:
        found = case()
        for row in found if isinstance(found, list) else [found]:
            result = row["target"] and ("met" if row["ratio"] >= row["target"] else "short")
            yield {"case": name} | row | {"result": result}
    except Exception:
        traceback.print_exc()
        blank = dict.fromkeys(("rows", "ours", "peer", "ratio", "target"))
        yield {"case": name} | blank | {"result": "failed"}


def print_summary(rows: list[Row], minutes: float) -> None:
    judged = [row for row in rows if row["target"]]
    print("\nThe worst rows, by ratio over target")
    for row in sorted(judged, key=lambda row: row["ratio"] / row["target"])[:WORST]:
        print(line(row))
    results = [row["result"] for row in rows]
    counts = ", ".join(f"{results.count(word)} {word}" for word in ("met", "short", "failed"))
    print(f"\n{counts}, in {minutes:.1f} minutes")
    for row in rows:
        if row["result"] == "failed":
            print("Failed:", row["case"])


def main() -> int:
    parser = make_parser(__doc__)
    parser.add_argument(
        "--only",
        nargs="+",
        default=[""],
        metavar="WORD",
        help="the cases with any of these words; 'read,large' asks for both",
    )
    parser.add_argument("--list", action="store_true", help="only name the cases")
    parser.add_argument("--scale", type=float, default=1.0, help="below 1, a quick trial")
    parser.add_argument("--cpu", action="store_true", help="use CPU time, for a busy machine")
    parser.parse_args(namespace=options)
    cases = {name: case for name, case in all_cases().items() if is_chosen(name, options.only)}
    if not cases:
        parser.error("no case has those words (see --list)")
    if options.list:
        print(*cases, sep="\n")
        return 0

    # An installed package has bytecode, as the peers do. A checkout may have none.
    compileall.compile_dir(Path(parallelgp.__file__).parent, quiet=1)
    rows, start, live = [], time.monotonic(), sys.stderr if options.json else sys.stdout
    print(line({key: key for key in WIDTHS}), file=live, flush=True)
    with tempfile.TemporaryDirectory() as folder:
        options.folder = Path(folder)
        for name, case in cases.items():
            for row in rows_of(name, case):
                print(line(row), file=live, flush=True)
                rows.append(row)
    if options.json:
        show(rows, "", as_json=True)
    else:
        print_summary(rows, (time.monotonic() - start) / 60)
    return int(any(row["result"] == "failed" for row in rows))


if __name__ == "__main__":
    sys.exit(main())
