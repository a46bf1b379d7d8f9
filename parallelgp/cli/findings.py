"""Printing what a method found besides its model, whatever the method."""

from collections.abc import Iterator, Mapping
from typing import Any

from parallelgp.cli.wording import print_table
from parallelgp.expression.printing import wrapped
from parallelgp.files import SUMMARY_FILE

MOST_ITEMS = 12


def print_findings(findings: Mapping[str, Any]) -> None:
    shown = {key: value for key, value in findings.items() if value not in (None, [], {})}
    for key, value in shown.items():
        title = key.replace("_", " ").capitalize()
        if isinstance(value, list) and all(isinstance(row, dict) for row in value):
            print(f"{title}:")
            rows = value[:MOST_ITEMS]
            names = dict.fromkeys(name for row in rows for name in row)
            print_table(
                [name.replace("_", " ") for name in names],
                *([", ".join(_items(row.get(name))) for name in names] for row in rows),
            )
            if value[MOST_ITEMS:]:
                print(f"  {_more(len(value))}")
        else:
            *items, last = _items(value)
            print(*wrapped(f"{title}: ", [*(f"{item}," for item in items), last], "  "), sep="\n")
    if shown:
        print()


def _items(value: Any) -> Iterator[str]:
    if not isinstance(value, list | dict):
        yield _word(value)
        return
    for item in list(value)[:MOST_ITEMS]:
        yield f"{_word(item)} = {_word(value[item])}" if isinstance(value, dict) else _word(item)
    if len(value) > MOST_ITEMS:
        yield _more(len(value))


def _word(value: Any) -> str:
    if isinstance(value, list | dict):
        return f"({', '.join(_items(value))})"
    text = "-" if value is None else f"{value:.4g}" if isinstance(value, float) else str(value)
    return text if text.isprintable() else repr(text)


def _more(count: int) -> str:
    return f"and {count - MOST_ITEMS:,} more in {SUMMARY_FILE}"
