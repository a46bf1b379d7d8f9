"""Muni, Pal and Das's classifier: a tree for each class, all evolved as one individual."""
