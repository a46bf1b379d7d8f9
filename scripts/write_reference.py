"""Writes the manual's tables that follow from the code. A test keeps the two in step.

A page marks a table's place with the lines `<!-- table: NAME -->` and `<!-- end -->`.
"""

import re
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from types import ModuleType

from parallelgp.config import METHODS, SETTINGS, describe, flag, is_launch_setting
from parallelgp.data.formats import FORMATS
from parallelgp.expression.primitives import PRIMITIVES
from parallelgp.model.export import EXPORTS, export_module, suffix_of

DOCS = Path(__file__).parents[1] / "docs"
PLACE = re.compile(r"(<!-- table: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)

Rows = Iterable[tuple[str, ...]]


def settings(launch: bool) -> Rows:
    yield "Flag", "Meaning"
    for name, setting in SETTINGS.items():
        if is_launch_setting(name) == launch:
            usage = f"{flag(name)} {setting.metadata['placeholder']}".strip()
            yield f"`{usage}`", describe(name).replace("*", r"\*")


def primitives() -> Rows:
    yield "Name", "Computes"
    for name, primitive in PRIMITIVES.items():
        yield f"`{name}`", f"`{primitive.formula}`"


def methods() -> Rows:
    yield "Method", "What it is"
    for name in METHODS:
        title = f"[`{name}`]({name}.md)" if (DOCS / f"{name}.md").exists() else f"`{name}`"
        yield title, summary(import_module(f"parallelgp.methods.{name}"))


def exports() -> Rows:
    yield "Format", "Chosen by `--out` ending in", "Gives"
    for name in EXPORTS:
        suffix = suffix_of(name)
        yield f"`{name}`", f"`{suffix}`" if suffix else "", summary(export_module(name))


def formats() -> Rows:
    yield "Format", "What is read"
    for name, module in FORMATS.items():
        yield f"`{name}`", summary(module)


TABLES = {
    "deciding": lambda: settings(launch=False),
    "launch": lambda: settings(launch=True),
    "primitives": primitives,
    "methods": methods,
    "exports": exports,
    "formats": formats,
}


def summary(module: ModuleType) -> str:
    return str(module.__doc__).splitlines()[0].removesuffix(".")


def table(name: str) -> str:
    heading, *rows = TABLES[name]()
    lines = [heading, ("---",) * len(heading), *rows]
    escaped = ([cell.replace("|", r"\|") for cell in line] for line in lines)
    return "".join(f"| {' | '.join(line)} |\n" for line in escaped)


def current(page: Path) -> str:
    text = page.read_text(encoding="utf-8")
    return PLACE.sub(lambda place: f"{place[1]}\n{table(place[2])}\n{place[3]}", text)


if __name__ == "__main__":
    for page in DOCS.glob("*.md"):
        page.write_text(current(page), encoding="utf-8")
