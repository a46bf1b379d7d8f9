"""Muni's evolved fuzzy rules: a set of rules for each class, of which the strongest wins."""
