"""Giving columns distinct names, and finding them again."""

from collections.abc import Iterable, Mapping, Sequence

from parallelgp.errors import InputError, suggestion


def distinct_names(written: Sequence[str]) -> dict[str, int]:
    """Each column's position by name. A blank becomes unnamed_3, and a second `a` becomes a_2."""
    reserved = set(written)
    positions: dict[str, int] = {}
    copies: dict[str, int] = {}
    for position, original in enumerate(written):
        name = stem = original or f"unnamed_{position + 1}"
        while name in positions or (name != original and name in reserved):
            copies[stem] = copies.get(stem, 1) + 1
            name = f"{stem}_{copies[stem]}"
        positions[name] = position
    return positions


def locate(names: Iterable[str], positions: Mapping[str, int], owner: str) -> dict[str, int]:
    try:
        return {name: positions[name] for name in names}
    except KeyError as error:
        name = error.args[0]
        raise InputError(f"{owner} has no column {name!r}; {suggestion(name, positions)}") from None


def numbered_names(width: int) -> list[str]:
    """For a file that names no columns."""
    return [f"x{position + 1}" for position in range(width)]


def list_briefly(values: Sequence[str]) -> str:
    more = f" and {len(values) - 3:,} more" if len(values) > 3 else ""
    return ", ".join(map(repr, values[:3])) + more
