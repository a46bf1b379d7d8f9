"""Each file format gives back the table that was written in it, and explains a damaged file."""

import pickle

import numpy as np
import openpyxl
import polars as pl
import pytest
from sklearn.datasets import dump_svmlight_file

from parallelgp.data.formats import FORMATS
from parallelgp.data.sources import open_source
from parallelgp.errors import InputError
from tests import stored_files
from tests.data.reading import contents, read_all

NUMBERS = {"x1": [1.5, 0.0, -2e-12, 7.0], "x2": [3.0, 1 / 3, 0.0, 1e15]}
LABELS = {"label": ["1", "2", "2", "1"]}
MIXED = NUMBERS | {"gaps": [None, 1.0, 2.5, None], "colour": ["réd", None, "a b", "a b"]} | LABELS

every_format = pytest.mark.parametrize("name", FORMATS)
write_hdf5, write_parquet = stored_files.write_hdf5, stored_files.write_parquet


def write_arff(path, columns):
    frame = pl.DataFrame(columns)
    kinds = {
        name: "numeric" if kind.is_float() else "string" for name, kind in frame.schema.items()
    }
    header = "".join(f"@attribute {name} {kind}\n" for name, kind in kinds.items())
    rows = frame.write_csv(include_header=False, null_value="?", quote_style="non_numeric")
    path.write_text(f"@relation table\n{header}@data\n{rows}", encoding="utf-8")


def write_excel(path, columns):
    book = openpyxl.Workbook()
    for row in (list(columns), *zip(*columns.values(), strict=True)):
        book.active.append(row)
    book.save(path)


def write_libsvm(path, columns):
    x, y = np.transpose([columns[name] for name in NUMBERS]), list(map(int, columns["label"]))
    dump_svmlight_file(x, y, str(path), zero_based=False)


def written(name, path):
    """A format needs a `write_NAME` above."""
    columns = NUMBERS | LABELS if name == "libsvm" else MIXED
    globals()[f"write_{name}"](path, columns)
    return columns


@every_format
def test_the_table_comes_back_whole_and_in_parts(name, tmp_path):
    columns = written(name, path := tmp_path / "no suffix [1]*")
    source = open_source(path)
    assert list(read_all(source, text=["label"]).items()) == list(columns.items())
    assert source.notes[0].startswith("read as ")
    if source.on_disk:  # as another rank gets it
        source = pickle.loads(pickle.dumps(source))
    assert contents(source.read(["x2"], slice(1, 3))) == {"x2": columns["x2"][1:3]}
    with pytest.raises(InputError, match="no column 'lable'; did you mean 'label'"):
        source.read(["lable"])


@every_format
def test_a_damaged_file_is_refused_in_one_line_that_names_it(name, tmp_path):
    written(name, path := tmp_path / "damaged")
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2] + b" { {\n")
    with pytest.raises(InputError, match=r"\A.*/damaged.*\Z"):
        read_all(open_source(path))
