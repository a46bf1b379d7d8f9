"""A table in memory, as a source."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from parallelgp.data.table import Table


@dataclass(frozen=True)
class TableSource:
    """Columns that have been read already, and so have their kinds."""

    table: Table
    notes: tuple[str, ...] = field(default=(), kw_only=True)
    on_disk = False

    @property
    def names(self) -> Sequence[str]:
        return tuple(self.table.columns)

    @property
    def n_rows(self) -> int:
        return self.table.n_rows

    def read(
        self,
        names: Sequence[str],
        rows: slice = slice(None),
        *,
        text: Collection[str] = (),
        numeric: Collection[str] = (),
    ) -> Table:
        return Table({name: self.table.columns[name] for name in names}, self.n_rows).take(rows)
