import errno
import os

import h5py
import numpy as np
import pytest

from parallelgp.engine import checkpoint
from parallelgp.engine.checkpoint import Checkpoint, read_checkpoint, write_checkpoint
from parallelgp.errors import InputError
from parallelgp.parallel.group import Group
from tests.commands import files_under
from tests.engine.bit_strings import BITS, SIZE, new_search, plain


@pytest.fixture
def saved():
    return Checkpoint({"seed": 3}, "données.csv", "abc", 1.5, new_search(Group()).snapshot())


@pytest.fixture
def path(tmp_path, saved):
    write_checkpoint(tmp_path / "checkpoint.h5", saved)
    return tmp_path / "checkpoint.h5"


def test_it_reads_back_and_opens_in_h5py(path, saved):
    read = read_checkpoint(path)
    assert vars(read) | {"state": plain(read.state)} == vars(saved) | {"state": plain(saved.state)}
    with h5py.File(path) as file:
        assert file["islands/bits"].shape == (5, SIZE, BITS)


def test_arrays_of_any_kind_and_layout_are_stored_as_they_are(tmp_path, saved):
    table, record = np.arange(12.0).reshape(3, 4), np.dtype([("kind", "i2"), ("scale", "f4")])
    each = {
        "fitness": table[:, 1],
        "transposed": table.reshape(4, 3).T,
        "flags": table > 4,
        "records": np.array([(1, 0.5), (2, 1.5), (3, 2.5)], record),
    }
    saved.state.shared = each | {"number": np.array(7), "nothing": np.empty((0, 5), record)}
    saved.state.islands = dict.fromkeys(range(5), each)
    write_checkpoint(tmp_path / "saved", saved)
    read = read_checkpoint(tmp_path / "saved").state
    for found, given in (read.shared, saved.state.shared), (read.islands[4], each):
        assert found.keys() == given.keys()
        for name, array in given.items():
            np.testing.assert_array_equal(found[name], array, strict=True)


def test_any_flipped_bit_or_cut_is_noticed(path):
    whole = path.read_bytes()
    for at in [*range(0, len(whole), 97), len(whole) - 1]:
        for damaged in whole[:at], whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]:
            path.write_bytes(damaged)
            with pytest.raises(InputError, match="damaged"):
                read_checkpoint(path)


def test_a_newer_format_is_refused(path, monkeypatch):
    monkeypatch.setattr(checkpoint, "VERSION", checkpoint.VERSION - 1)
    with pytest.raises(InputError, match="newer parallelgp"):
        read_checkpoint(path)


def test_a_full_disk_leaves_the_last_checkpoint_alone(path, saved, monkeypatch):
    def fail(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    before = files_under(path.parent)
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(OSError, match=r"checkpoint\.h5"):
        write_checkpoint(path, saved)
    assert files_under(path.parent) == before
