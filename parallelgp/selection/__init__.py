"""Choosing which columns and rows matter, by genetic search on bit strings."""
