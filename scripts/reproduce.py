"""Repeat the studies behind the published methods. Figures are means over seeds, ± 95% interval."""

import inspect
import json
import pkgutil
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import studies
from benchmarking import Row, make_parser, show
from scipy import stats


def find_studies() -> dict[str, studies.Study]:
    """By MODULE.NAME."""
    return {
        f"{module}.{name}": study
        for _, module, _ in pkgutil.iter_modules(studies.__path__)
        for name, study in getattr(import_module(f"studies.{module}"), "STUDIES", {}).items()
    }


def with_interval(values: list[float]) -> str:
    """The mean and, for two values or more, the half-width of Student's 95% interval."""
    mean = float(np.mean(values))
    decimals = 1 if abs(mean) >= 10 else 2 if abs(mean) >= 1 else 3
    if len(values) == 1:
        return f"{mean:.{decimals}f}"
    half = stats.t.ppf(0.975, len(values) - 1) * np.std(values, ddof=1) / len(values) ** 0.5
    return f"{mean:.{decimals}f} ± {half:.{decimals}f}"


def print_study(title: str, rows: list[Row]) -> None:
    """A text of several lines, such as a model, follows the table."""

    def is_long(cell: Any) -> bool:
        return isinstance(cell, str) and "\n" in cell

    def shown(cell: Any) -> Any:
        return (with_interval(cell) if cell else None) if isinstance(cell, list) else cell

    if not rows:
        print(f"{title}\nNone of its sets is installed: give --data.\n")
        return
    table = [{key: shown(cell) for key, cell in row.items() if not is_long(cell)} for row in rows]
    show(table, title, as_json=False)
    for row in rows:
        for text in filter(is_long, row.values()):
            print(f"\n{next(iter(row.values()))}:\n{text.rstrip()}")
    print(flush=True)


def main() -> None:
    found, parser = find_studies(), make_parser(__doc__)
    parser.add_argument("names", nargs="*", help="studies, or methods for all of theirs")
    parser.add_argument("--data", metavar="DIR", type=Path, help="more sets, as NAME.csv.gz")
    parser.add_argument("--seeds", metavar="N", type=int, default=5)
    parser.add_argument("--list", action="store_true", help="name the studies and run none")
    arguments = parser.parse_args()
    if arguments.seeds < 1:
        parser.error("--seeds must be 1 or more")
    chosen: dict[str, studies.Study] = {} if arguments.names else found
    for wanted in arguments.names:
        matches = {name: found[name] for name in found if wanted in (name, *name.split("."))}
        if not matches:
            parser.error(f"there is no study {wanted!r}; there are {', '.join(found)}")
        chosen |= matches
    results = {}
    for name, study in chosen.items():
        title = f"{name}: {inspect.getdoc(study)}"
        if arguments.list:
            print(title.splitlines()[0])
        elif arguments.json:
            results[name] = study(arguments.data, arguments.seeds)
        else:
            print_study(title, study(arguments.data, arguments.seeds))
    if results:
        print(json.dumps(results, indent=2, default=lambda number: number.item()))


if __name__ == "__main__":
    main()
