"""Muni's evolved fuzzy rules: a set of rules for each class, of which the strongest wins."""

from parallelgp.methods.fuzzy.method import Fuzzy as make

__all__ = ["make"]
