"""Muni's classifier: an individual has a tree for each class, so one run evolves them all."""

from parallelgp.methods.multitree.method import Multitree as make

__all__ = ["make"]
