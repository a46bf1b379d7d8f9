"""A file whose column names are a model's, but in another letter case."""

from collections import Counter
from collections.abc import Collection, Sequence

from parallelgp.data.names import list_briefly
from parallelgp.data.spelling import known_categories
from parallelgp.data.table import Source, Table

_LONGEST_SYMBOL = 2  # t and T, or mg and Mg, are different things


def recased(source: Source, expected: Sequence[str]) -> Source:
    """A column goes by an expected name if case is all that differs, and nothing else fits."""
    absent = set(expected).difference(source.names)
    if not absent:
        return source
    written = {name.casefold(): name for name in source.names}
    uses = Counter(name.casefold() for name in (*source.names, *expected))
    aliases = {
        name: written[folded]
        for name in expected
        if name in absent and len(name) > _LONGEST_SYMBOL
        if (folded := name.casefold()) in written and uses[folded] == 2
    }
    return _Recased(source, aliases) if aliases else source


class _Recased:
    def __init__(self, source: Source, aliases: dict[str, str]) -> None:
        self._source, self._aliases = source, aliases
        self.names = (*source.names, *aliases)
        self.n_rows, self.on_disk = source.n_rows, source.on_disk

    @property
    def notes(self) -> list[str]:
        names = list_briefly(list(self._aliases.values()))
        return [*self._source.notes, f"matched to the model's columns, despite their case: {names}"]

    def read(
        self,
        names: Sequence[str],
        rows: slice = slice(None),
        *,
        text: Collection[str] = (),
        numeric: Collection[str] = (),
    ) -> Table:
        written = {name: self._aliases.get(name, name) for name in (*names, *text, *numeric)}
        table = self._source.read(
            [written[name] for name in names],
            rows,
            text={written[name]: known_categories(text, name) for name in text},
            numeric=[written[name] for name in numeric],
        )
        return Table({name: table.columns[written[name]] for name in names}, table.n_rows)
