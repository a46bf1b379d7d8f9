"""HELPR, after Zmuda, Rizki and Tamburino: an evolved list of features that feeds perceptrons."""

from parallelgp.methods.helpr.method import Helpr as make

__all__ = ["make"]
