"""Phrases and tables that several commands print."""


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def shown(name: object) -> str:
    """A label or a column, without control characters for the terminal to obey."""
    return str(name) if str(name).isprintable() else repr(name)


def print_table(*rows: list[str]) -> None:
    """The first column is set to the left, and the others to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for first, *others in rows:
        print("", first.ljust(widths[0]), *map(str.rjust, others, widths[1:]), sep="  ")
