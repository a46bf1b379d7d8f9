"""The checkpoint format: HDF5, with a checksum of the whole file in its user block."""

import functools
import hashlib
import io
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from parallelgp.engine.convergence import recorded_generations
from parallelgp.engine.method import Arrays
from parallelgp.engine.search import State
from parallelgp.errors import InputError
from parallelgp.files import write_atomically

VERSION = 1
_MAGIC = b"parallelgp checkpoint sha256 "
_USER_BLOCK = 512  # HDF5's own checksums leave attributes and most of its structure unguarded


@dataclass(frozen=True)
class Checkpoint:
    settings: dict[str, Any]
    data: str
    """Where the data was read from."""
    fingerprint: str
    seconds: float
    """Spent searching so far, over all launches."""
    state: State


def write_checkpoint(path: Path, checkpoint: Checkpoint) -> None:
    state, image = checkpoint.state, io.BytesIO()
    with h5py.File(image, "w", userblock_size=_USER_BLOCK) as file:
        file.attrs.update(
            version=VERSION,
            settings=json.dumps(checkpoint.settings),
            data=json.dumps(checkpoint.data),
            fingerprint=checkpoint.fingerprint,
            seconds=checkpoint.seconds,
            generation=state.generation,
            evaluations=state.evaluations,
            node_rows=state.node_rows,
        )
        _write_arrays(file.create_group("shared"), state.shared)
        populations = [state.islands[island] for island in range(len(state.islands))]
        stacked = {name: _stack([each[name] for each in populations]) for name in populations[0]}
        _write_arrays(file.create_group("islands"), stacked)
        generations = np.array(recorded_generations(state.generation, len(populations)))
        record = {"generations": generations, "fitness": state.convergence}
        _write_arrays(file.create_group("convergence"), record)
    body = image.getvalue()[_USER_BLOCK:]
    write_atomically(path, _user_block(body) + body)


def read_checkpoint(path: Path) -> Checkpoint:
    try:
        contents = path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if contents[:_USER_BLOCK] != _user_block(contents[_USER_BLOCK:]):
        raise InputError(
            f"{path} is damaged or is not a checkpoint: its checksum does not match; restore a"
            " copy of it, or start again with another --out"
        )
    with h5py.File(io.BytesIO(contents), "r") as file:
        stored = file.attrs
        if stored["version"] > VERSION:
            raise InputError(f"{path} has format {stored['version']}: it needs a newer parallelgp")
        stacked = _arrays(file["islands"])
        islands = {
            island: {name: array[island] for name, array in stacked.items()}
            for island in range(len(stacked["fitness"]))
        }
        counts = int(stored["evaluations"]), int(stored["node_rows"])
        shared, convergence = _arrays(file["shared"]), file["convergence/fitness"][...]
        return Checkpoint(
            json.loads(stored["settings"]),
            json.loads(stored["data"]),
            stored["fingerprint"],
            float(stored["seconds"]),
            State(int(stored["generation"]), shared, islands, convergence, *counts),
        )


def _stack(arrays: list[NDArray[Any]]) -> NDArray[Any]:
    """As bytes, since NumPy would copy records a field at a time."""
    stacked = np.stack([np.ascontiguousarray(array).view(np.uint8) for array in arrays])
    return stacked.view(arrays[0].dtype)


def _write_arrays(group: h5py.Group, arrays: Arrays) -> None:
    """As `group.update` would, which takes several times as long over many small arrays."""
    options = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    options.set_obj_track_times(False)
    stored_type = functools.cache(lambda dtype: h5py.h5t.py_create(dtype, logical=True))
    for name, array in arrays.items():
        kind, space = stored_type(array.dtype), h5py.h5s.create_simple(array.shape)
        dataset = h5py.h5d.create(group.id, name.encode(), kind, space, options)
        dataset.write(h5py.h5s.ALL, h5py.h5s.ALL, np.asarray(array, order="C"), kind)


def _arrays(group: h5py.Group) -> Arrays:
    return {name: dataset[...] for name, dataset in group.items()}


def _user_block(body: bytes) -> bytes:
    return (_MAGIC + hashlib.sha256(body).hexdigest().encode() + b"\n").ljust(_USER_BLOCK, b"\0")
