import csv
import io
import random
from pathlib import Path

import polars as pl
import pytest

from parallelgp.data.delimited.quoting import unquote


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize("separator", ",| ")
@pytest.mark.parametrize("marks", ["", ",| ", ',| "', ',| "\n'], ids=ascii)
def test_cells_come_back_as_the_csv_module_wrote_them(marks, separator, quoting):
    draw, text = random.Random(0), io.StringIO()
    shortest = separator == " "  # runs of spaces are one separator
    rows = [
        ["".join(draw.choices(f"a\u00e9{marks}", k=draw.randint(shortest, 4))) for _ in range(3)]
        for _ in range(200)
    ]
    csv.writer(text, delimiter=separator, quoting=quoting).writerows(rows)
    records, _, between = unquote(Path(), pl.Series(text.getvalue().splitlines()), separator)
    found = [[cell.strip() for cell in record.split(between)] for record in records]
    assert found == [[cell.strip() for cell in row] for row in rows]
