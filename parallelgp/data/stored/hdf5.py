"""HDF5 files: choosing a table and reading its rows. Nothing is unpickled, and no link followed."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from parallelgp.data.names import list_briefly
from parallelgp.data.stored.hdf5_layouts import Arrangement, Field, Folder, find_tables
from parallelgp.data.stored.source import Cells, StoredTable
from parallelgp.data.table import Text
from parallelgp.errors import InputError

_TURNED_CELLS = 1 << 14


def open_table(file: Path, part: str) -> StoredTable:
    with _explained():
        folders = list(_walk(h5py.File(file, "r", locking=False)["/"], set()))
        folder, table = _choose(folders, file, part)
        used = {field.dataset.name: field.dataset for field in table.fields}
        for dataset in used.values():
            _check_filters(dataset)
    notes = [f"the table is read from {list_briefly(list(used))}", *table.notes]
    beside = [folder] if part else folders
    others = [f"{each.path}/{name}" for each in beside for name in (*each.datasets, *each.aliases)]
    if unread := [name for name in others if name not in used and name not in table.consulted]:
        notes.append(f"not read: {list_briefly(unread)}")

    def fetch(positions: Sequence[int], rows: slice) -> list[Cells]:
        blocks: dict[int, NDArray[Any]] = {}  # the columns of one dataset share a read
        columns = []
        for field in (table.fields[position] for position in positions):
            if id(field.dataset) not in blocks:
                with _explained():
                    block = field.dataset[:, rows].T if field.transposed else field.dataset[rows]
                if block.ndim == 2 and 4 * len(positions) > block.shape[1]:
                    block = _by_column(block)
                blocks[id(field.dataset)] = block
            columns.append(_cells(field, blocks[id(field.dataset)]))
        return columns

    names = [field.name for field in table.fields]
    return StoredTable(names, table.n_rows, fetch, notes, table.is_ordered)


@contextmanager
def _explained() -> Iterator[None]:
    """h5py spreads the library's errors over these types."""
    try:
        yield
    except InputError:
        raise
    except (OSError, KeyError, RuntimeError, TypeError, ValueError) as error:
        raise InputError(f"it is a damaged or unsupported HDF5 file: {error}") from None


def _walk(group: h5py.Group, seen: set[Any]) -> Iterator[Folder]:
    """Only hard links are opened: a soft one may lead through a link to another file."""
    seen.add(group.id)
    if "pandas_type" in group.attrs:
        yield Folder(group, refusal="it is in pandas' own pickled layout; save it with to_parquet")
        return
    datasets, aliases, outside = {}, [], []
    for name in group:
        link = group.get(name, getlink=True)
        if isinstance(link, h5py.SoftLink):
            aliases.append(name)
        elif not isinstance(link, h5py.HardLink):
            outside.append(name)
        elif isinstance(item := group[name], h5py.Group):
            if item.id not in seen:
                yield from _walk(item, seen)
        elif isinstance(item, h5py.Dataset):
            if item.is_virtual or item.external:
                outside.append(name)
            elif item.shape:
                datasets[name] = item
    refusal = f"{list_briefly(outside)} points to another file; copy the data into this one"
    yield Folder(group, datasets, aliases, refusal if outside else None)


def _choose(folders: Sequence[Folder], file: Path, part: str) -> tuple[Folder, Arrangement]:
    tables = {
        address: (folder, arrange)
        for folder in folders
        for address, arrange in find_tables(folder).items()
    }
    if not tables:
        raise InputError("it holds no table: no 2-D array, compound dataset or set of columns")
    inside = [address for address in tables if f"{address}/".startswith(f"/{part}/")]
    chosen = list(tables) if not part else [f"/{part}"] if f"/{part}" in tables else inside
    if len(chosen) != 1:
        found = "several tables" if chosen else f"no table {part!r}, only"
        choices = sorted(chosen or tables)
        raise InputError(
            f"it holds {found}: {list_briefly([address or '/' for address in choices])}; "
            f"name one, as in {file}{choices[-1]}"
        )
    folder, arrange = tables[chosen[0]]
    return folder, arrange()


def _check_filters(dataset: h5py.Dataset) -> None:
    plan = dataset.id.get_create_plist()
    for code, _, _, name in map(plan.get_filter, range(plan.get_nfilters())):
        if not h5py.h5z.filter_avail(code):
            raise InputError(
                f"{dataset.name!r} is compressed with {name.decode(errors='replace') or code}, "
                "which h5py lacks; save it with gzip or lzf"
            )


def _by_column(block: NDArray[Any]) -> NDArray[Any]:
    """In column order. Turned a cache-load at a time, it is read once and not once a column."""
    if block.flags.f_contiguous:
        return block
    turned, step = np.empty_like(block, order="F"), max(64, _TURNED_CELLS // block.shape[1])
    for start in range(0, len(block), step):
        turned[start : start + step] = block[start : start + step]
    return turned


def _cells(field: Field, block: NDArray[Any]) -> Cells:
    values = block if field.member is None else block[field.member]
    values = np.ascontiguousarray(values if field.position is None else values[:, field.position])
    if words := h5py.check_enum_dtype(field.dtype):
        distinct, positions = np.unique(values, return_inverse=True)
        word_of = {number: word for word, number in words.items()}
        return Text.from_values([word_of.get(number) for number in distinct.tolist()], positions)
    if field.dtype.kind not in "biuf" and not h5py.check_string_dtype(field.dtype):
        raise InputError(f"column {field.name!r} holds neither numbers nor text ({field.dtype})")
    return values
