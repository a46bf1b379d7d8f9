"""The default method: class scores are sparse weighted sums of shared, evolved terms."""

from parallelgp.methods.terms.method import Terms as make

__all__ = ["make"]
