"""A module for each format, named as `--format` names it.

It defines `export(model)`, which gives text or bytes, and the `SUFFIX` of `--out` that chooses it,
if one does. The first line of its docstring is its entry in docs/exports.md. Choosing by suffix
imports them all, so a slow library is imported inside `export`.
"""
