"""Weka's ARFF, and KEEL's dialect of it. The rows become a grid, as those of a CSV file do.

SciPy's reader lacks sparse rows and strings, liac-arff lacks dates, and neither reads KEEL.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from parallelgp.data.delimited import regular
from parallelgp.data.delimited.grid import Grid, make_grid
from parallelgp.data.delimited.lines import CELL_END
from parallelgp.data.delimited.records import make_records
from parallelgp.data.delimited.source import DelimitedSource
from parallelgp.data.limits import MAX_COLUMNS, check_limit
from parallelgp.data.names import list_briefly
from parallelgp.data.parsed.sparse import check_entries, items, owners
from parallelgp.data.table import Source, row_blocks
from parallelgp.errors import InputError

Types = dict[str, list[str] | None]

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ESCAPES = {"\\n": "\n", "\\r": "\r", "\\t": "\t"} | {f"\\{mark}": mark for mark in "\\'\"%"}
_VALUE = rf"(?:{_QUOTED})+|[^,\s](?:[^,]*[^,\s])?"
_COMMENT = rf"^((?:{_QUOTED}|[^'\"])*?)(?:^|[\s,])%.*"
_WEIGHT = r"([^\s,])[\s,]+\{\s*[\d.eE+-]+\s*\}$"
_DECLARATION = re.compile(r"@([a-z]+)\s*(.*)", re.IGNORECASE)
_ATTRIBUTE = re.compile(
    rf"""({_QUOTED}|[^\s{{]+(?:\ [^\s{{]+)*?)\s*
    (?: \{{(.*)\}}[^}}]* | (?<=[\s'"]) (numeric|real|integer|string|date|relational) \b.* )""",
    re.IGNORECASE | re.VERBOSE,
)


@dataclass(frozen=True)
class _Attribute:
    name: str
    categories: list[str] | None  # None for numbers, and empty for strings and dates


def read_arff(path: Path, lines: pl.Series) -> Source:
    return DelimitedSource(path, *_grid_and_types(path, lines))


def read_regular_arff(path: Path, content: bytes, head: pl.Series) -> Source | None:
    """For a long file whose rows are plain CSV."""
    declared: Types = {}

    def read_head(lines: pl.Series) -> Grid:
        grid, types = _grid_and_types(path, lines)
        declared.update(types)
        return grid

    grid = regular.regular_grid(content, head, read_head, barred="'\"%{}")
    return DelimitedSource(path, grid, declared) if grid else None


def _grid_and_types(path: Path, lines: pl.Series) -> tuple[Grid, Types]:
    lines = lines.str.strip_chars()
    if lines.str.contains("%", literal=True).any():
        lines = lines.str.replace(_COMMENT, "$1").str.strip_chars()
    used = ~lines.str.contains(r"^[\s,]*$")
    numbers, lines = np.flatnonzero(used.to_numpy()) + 1, lines.filter(used)
    if not len(marks := lines.str.contains(r"(?i)^@data$").arg_true()):
        raise InputError(f"{path} starts like an ARFF file, but has no line @data")
    end = marks[0]
    attributes, roles = _read_header(path, lines[:end], numbers)
    rows, numbers = lines[end + 1 :], numbers[end + 1 :]
    if not len(rows):
        raise InputError(f"{path} has a header but no rows")

    notes = [f"read as {'KEEL' if roles else 'ARFF'}, with the column types that it declares"]
    if (rows.str.ends_with("}").any()) and rows.str.contains(_WEIGHT).any():
        rows = rows.str.replace(_WEIGHT, "$1")
        notes.append("the weights in braces after rows are not used")
    is_sparse = rows.str.starts_with("{")
    for chosen, read in (
        (is_sparse, lambda part, at: _sparse_rows(path, part, at, attributes)),
        (~is_sparse, lambda part, _: _dense_rows(part, len(attributes))),
    ):
        if chosen.any():
            cells = read(rows.filter(chosen), numbers[chosen.to_numpy()])
            rows = rows.scatter(chosen.arg_true(), cells)
    records = make_records(path, rows, numbers, CELL_END, ",")
    grid = make_grid(path, records, [attribute.name for attribute in attributes], 0, notes)
    declared = {name: attributes[at].categories for name, at in grid.positions.items()}
    return _with_roles(path, grid, roles), declared


def _read_header(
    path: Path, lines: pl.Series, numbers: NDArray[np.int64]
) -> tuple[list[_Attribute], dict[str, list[str]]]:
    """The attributes, and the names that KEEL lists as `input` and `output`."""
    check_limit(str(path), int(lines.str.contains("(?i)^@attribute").sum()), "columns", MAX_COLUMNS)
    statements: list[tuple[int, list[str]]] = []
    for line, number in zip(lines, numbers.tolist(), strict=False):
        if line.startswith("@"):
            statements.append((number, [line]))
        elif statements:  # a long list of categories may be wrapped
            statements[-1][1].append(line)
    attributes, roles = [], {}
    for number, parts in statements:
        found = _DECLARATION.fullmatch(" ".join(parts))
        keyword, rest = (found[1].lower(), found[2]) if found else ("", "")
        if keyword in ("input", "inputs", "output", "outputs"):
            roles[keyword.removesuffix("s")] = _values(rest)
        elif keyword == "attribute":
            attributes.append(_attribute(rest, f"{path}, line {number}"))
        elif keyword != "relation":
            raise InputError(f"{path}, line {number}: {parts[0][:60]!r} is not part of ARFF")
    if not attributes:
        raise InputError(f"{path} has no line @attribute")
    return attributes, roles


def _attribute(declaration: str, place: str) -> _Attribute:
    found = _ATTRIBUTE.fullmatch(declaration)
    kind = found and (found[3] or "").lower()
    if not found or kind == "relational":
        raise InputError(
            f"{place}: expected a name and then numeric, string, date or {{categories}}, "
            f"found {declaration[:60]!r}"
        )
    is_number = kind in ("numeric", "real", "integer")
    return _Attribute(_unquote(found[1]), None if is_number else _values(found[2] or ""))


def _values(listed: str) -> list[str]:
    return [_unquote(value) for value in re.findall(_VALUE, listed)]


def _unquote(value: str) -> str:
    if len(value) > 1 and value[0] == value[-1] and value[0] in "'\"":
        value = value[1:-1].replace(2 * value[0], value[0]) if "\\" not in value else value[1:-1]
        return re.sub(r"\\.", lambda found: _ESCAPES.get(found[0], found[0]), value).strip()
    return value


def _unquote_all(values: pl.Series) -> pl.Series:
    quoted = values.filter(values.str.contains("^['\"]")).unique()
    return values.replace(quoted, [_unquote(value) for value in quoted]) if len(quoted) else values


def _dense_rows(rows: pl.Series, width: int) -> pl.Series:
    """As in Weka, white space may separate cells too, and commas that are too many count as one."""
    is_plain = (rows.str.count_matches(",", literal=True) == width - 1) & ~rows.str.contains(
        "['\"]"
    )
    cells = rows.str.replace_all(",", CELL_END, literal=True)
    if is_plain.all():
        return cells
    others = rows.filter(~is_plain)
    lists = others.str.extract_all(_VALUE)
    if (short := lists.list.len() < width).any():
        words = others.str.extract_all(rf"(?:{_QUOTED})+|[^,\s]+")
        lists = words.zip_with(short & (words.list.len() == width) & (lists.list.len() == 1), lists)
    values = pl.DataFrame({"row": owners(lists), "value": _unquote_all(items(lists))})
    joined = values.group_by("row", maintain_order=True).agg(pl.col("value").str.join(CELL_END))
    return cells.scatter((~is_plain).arg_true(), joined["value"])


def _sparse_rows(
    path: Path, rows: pl.Series, numbers: NDArray[np.int64], attributes: Sequence[_Attribute]
) -> pl.Series:
    """A cell that is left out is zero, or its attribute's first category."""
    width = len(attributes)
    if len(cut := (~rows.str.ends_with("}")).arg_true()):
        raise InputError(f"{path}, line {numbers[cut[0]]}: a sparse row must end with }}")
    inside = rows.str.strip_prefix("{").str.strip_suffix("}")
    lists = inside.str.extract_all(rf"\d+\s+(?:{_QUOTED})+|[^,\s][^,]*")
    owner, pairs = owners(lists), items(lists)
    written, values = pairs.str.extract_groups(r"^(\d+)\s+(.*\S)").struct.unnest()
    indices = written.cast(pl.Int64, strict=False).fill_null(width).to_numpy()
    if len(bad := np.flatnonzero(indices >= width)):
        raise InputError(
            f"{path}, line {numbers[owner[bad[0]]]}: {pairs[int(bad[0])][:60]!r} is not "
            f"an index from 0 to {width - 1} and a value"
        )
    check_entries(path, numbers, owner, indices, width)
    absent = ["0" if each.categories is None else [*each.categories, "?"][0] for each in attributes]
    pool, blocks = pl.concat([pl.Series(absent), _unquote_all(values)], rechunk=True), []
    for block in row_blocks(range(len(rows)), width):
        first, last = owner.searchsorted([block.start, block.stop])
        picks = np.tile(np.arange(width), (block.stop - block.start, 1))
        picks[owner[first:last] - block.start, indices[first:last]] = width + np.arange(first, last)
        blocks.append(pool.gather(picks.ravel()).reshape(picks.shape).arr.join(CELL_END))
    return pl.concat(blocks)


def _with_roles(path: Path, grid: Grid, roles: dict[str, list[str]]) -> Grid:
    """KEEL's inputs, then its output, since the last column is the default target."""
    names = list(grid.positions)
    spelling = {name.casefold(): name for name in names} | {name: name for name in names}
    inputs, outputs = (
        [spelling.get(name, spelling.get(name.casefold(), name)) for name in roles.get(role, ())]
        for role in ("input", "output")
    )
    listed, notes = set(inputs), list(grid.notes)
    if not listed or not listed.issubset(names):  # a misspelt name must not cost an input
        listed = set(names)
    outputs = outputs or [name for name in names if name not in listed] or names[-1:]
    if len(outputs) > 1 or outputs[0] not in names:
        raise InputError(f"{path}: @outputs must name one attribute, not {list_briefly(outputs)}")
    order = [name for name in names if name in listed and name != outputs[0]] + outputs
    if unlisted := [name for name in names if name not in listed and name != outputs[0]]:
        notes.append(f"not read, as @inputs does not list them: {list_briefly(unlisted)}")
    if order != names:
        notes.append(f"positions count the inputs, and then the output {outputs[0]!r}")
    return replace(grid, positions={name: grid.positions[name] for name in order}, notes=(*notes,))
