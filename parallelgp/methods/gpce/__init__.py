"""Kishore's classifier: an expression for each class, evolved to fire on that class alone."""
