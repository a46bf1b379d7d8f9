"""Prediction by machine code, with the same bits as NumPy gives and without Numba."""
