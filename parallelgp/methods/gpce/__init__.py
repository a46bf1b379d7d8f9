"""Kishore's classifier: an expression for each class, evolved to fire on that class alone."""

from parallelgp.methods.gpce.method import Gpce as make

__all__ = ["make"]
