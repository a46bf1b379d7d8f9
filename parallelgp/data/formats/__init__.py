"""A module for each file format. The first line of its docstring is its entry in docs/data.md.

A binary format has a `SIGNATURE`, a pattern that its first bytes match, and
`open_file(file, part, expected)`. A text format has an `OPENING`, a pattern that its first lines
match, less comments, and `parse(path, lines, expected)`. Both give a `Source`; `part` is the rest
of a path that goes on inside the file. Text that fits no `OPENING` is taken as delimited.
A text format may add a quicker `parse_whole(path, content, head, expected)`, which may give None.

Opening any file imports them all, so each imports its library inside its functions.
"""

from importlib import import_module
from pathlib import Path

FORMATS = {
    file.stem: import_module(f"{__name__}.{file.stem}")
    for file in sorted(Path(__file__).parent.glob("[a-z]*.py"))
}
