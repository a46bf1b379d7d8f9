"""Textures: describing them by co-occurrence statistics, and evolving formulas that draw them."""

PATCH, SMALLEST_PATCH, LARGEST_PATCH = 32, 8, 2048  # pixels on a side
