"""Writing columns of plain Python values in the binary formats."""

import h5py
import numpy as np
import polars as pl

from tests.commands import write_csv


def write_parquet(path, columns):
    pl.DataFrame(columns).write_parquet(path, row_group_size=700)
    return path


def write_hdf5(path, columns):
    """A dataset per column."""
    with h5py.File(path, "w", track_order=True) as file:
        for name, cells in columns.items():
            if any(isinstance(cell, str) for cell in cells):
                file[name] = [cell or "" for cell in cells]
            else:
                file[name] = [np.nan if cell is None else cell for cell in cells]
    return path


WRITERS = {"csv": write_csv, "parquet": write_parquet, "h5": write_hdf5}
