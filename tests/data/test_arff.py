import gzip
import io

import numpy as np
import pytest
from scipy.io import arff

from parallelgp.errors import InputError
from tests.data.reading import read_all

HEAD = "@relation r\n@attribute a real\n@attribute b {7, 8}\n@attribute c {no,yes}\n"
DENSE = HEAD + "@data\n1.5,7,yes\n0,8,no\n?,?,no\n0,7,no\n"
EXPECTED = {"a": [1.5, 0, None, 0], "b": ["7", "8", None, "7"], "c": ["yes", "no", "no", "no"]}
SAVED_AS = {
    "dense": DENSE,
    "gzip": gzip.compress(DENSE.encode()),
    "windows": "\ufeff" + DENSE.replace("\n", "\r\n"),
    "capitals": DENSE.replace("@attribute", "@ATTRIBUTE").replace("@data", "@DATA"),
    "comments": "% it's old\n" * 300 + DENSE.replace("\n", " % don't, 'x'\n\n%\n"),
    "tabs": DENSE.replace(",", "\t").replace("7\t ", "7,").replace("{no\t", "{no,"),
    "padded": DENSE.replace(",", " ,\t"),
    "stray commas": DENSE.replace("0,8,no", "0,8,,no").replace("yes\n", "yes,\n"),
    "quoted": DENSE.replace("no", "'no'").replace("7", '"7"').replace(" a ", " 'a' "),
    "wrapped": DENSE.replace("{no,", "\n{no,\n  "),
    "weights": DENSE.replace("yes\n", "yes, {5}\n"),
    "sparse": HEAD + "@data\n{0 1.5, 2 'yes'}\n{1 8}, {2}\n{0 ?,1 ?}\n{}\n",
    "partly sparse": DENSE.replace("0,8,no", "{1 8}"),
    "keel": DENSE.replace("real", "real[0.0,1.5]")
    .replace("c {", "c{")
    .replace("@data", "@inputs a, b\n@outputs c\n@data")
    .replace("?", "<null>"),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_every_form_gives_the_same_table(opened, form):
    source = opened(SAVED_AS[form])
    assert list(read_all(source).items()) == list(EXPECTED.items())
    assert ("KEEL" if form == "keel" else "ARFF") in source.notes[0]


def test_sparse_rows_match_what_scipy_reads_from_dense_ones(opened, monkeypatch):
    monkeypatch.setattr("parallelgp.data.table.READ_CELLS", 1)
    random = np.random.default_rng(0)
    rows = (random.normal(size=(600, 5)) * (random.random((600, 5)) < 0.3)).tolist()
    head = "@relation r\n" + "".join(f"@attribute v{i} numeric\n" for i in range(5)) + "@data\n"
    text = head + "\n".join(",".join(map(str, row)) for row in rows)
    dense = read_all(opened(text))
    records, _ = arff.loadarff(io.StringIO(text))
    entries = (",".join(f"{i} {value}" for i, value in enumerate(row) if value) for row in rows)
    sparse = read_all(opened(head + "\n".join(f"{{{row}}}" for row in entries)))
    assert sparse == dense == {name: records[name].tolist() for name in records.dtype.names}


def test_names_strings_and_dates(opened):
    source = opened(
        r"""@relation 'a b'
        @attribute 'it\'s {2x%}' string
        @attribute "real date" date "yyyy-MM-dd HH:mm"
        @attribute petal width integer [0, 9]
        @attribute string {NA, null, '1,5', 10%}
        @data
        'a, \'b\' % c\\',"2001-04-03 12:12",1,NA
        007,?,2,'1,5'
        'it''s',2001,3,10%
        '',?,4,null
        """
    )
    assert read_all(source) == {
        "it's {2x%}": ["a, 'b' % c\\", "007", "it's", None],
        "real date": ["2001-04-03 12:12", None, "2001", None],
        "petal width": [1, 2, 3, 4],
        "string": ["NA", "1,5", "10%", "null"],
    }


@pytest.mark.parametrize(
    ("roles", "names"),
    [
        ("@inputs a, c\n@outputs b", "acb"),
        ("@input c\n@output A", "ca"),
        ("@inputs b, c", "bca"),
        ("@inputs a, typo\n@outputs c", "abc"),
    ],
)
def test_keel_puts_its_output_last(opened, roles, names):
    table = read_all(opened(DENSE.replace("@data", f"{roles}\n@data")))
    assert list(table.items()) == [(name, EXPECTED[name]) for name in names]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEAD, "no line @data"),
        (HEAD + "@data\n% none\n", "no rows"),
        ("@relation r\n@data\n1\n", "no line @attribute"),
        (DENSE.replace("real", "relational"), "line 2: expected a name and then"),
        (DENSE + "1,7\n", "line 10: expected 3 cells"),
        (DENSE + "1,7,'no',4\n", "line 10: expected 3 cells"),
        (DENSE + "x,7,no\n", "line 10: 'x' in column 'a' is not a number"),
        (DENSE + "{3 1}\n", "line 10: '3 1' is not an index from 0 to 2"),
        (DENSE + "{0 1, 0 2}\n", "line 10: index 0 occurs twice"),
        (DENSE + "{0 1, 1\n", "line 10: a sparse row must end"),
        (DENSE.replace("@data", "@outputs b, c\n@data"), "must name one attribute"),
    ],
)
def test_bad_files(opened, text, message):
    with pytest.raises(InputError, match=message):
        read_all(opened(text))
