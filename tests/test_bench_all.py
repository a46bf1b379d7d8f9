import json
import sys
from pathlib import Path

import pytest

from tests.commands import python

ROOT = Path(__file__).parents[1]


@pytest.mark.skipif(sys.platform != "linux", reason="it reads memory from /proc")
def test_rows_are_measured_although_an_earlier_one_fails(tmp_path):
    (tmp_path / "xlsxwriter.py").write_text("raise ImportError")  # as if it were not installed
    words = "--json", "--scale", 0.01, "--only", "xlsx,python,small", "h5,python,small"
    result = python(ROOT / "scripts/bench_all.py", *words, env={"PYTHONPATH": f"{tmp_path}:{ROOT}"})
    assert result.returncode == 1, result.stderr
    failed, row = json.loads(result.stdout)
    assert (failed["case"], failed["result"]) == ("read xlsx, python, small", "failed")
    assert (row["case"], row["against"]) == ("read h5, python, small", "h5py")
    assert row["ratio"] == pytest.approx(row["peer"] / row["ours"])
    assert row["result"] == ("met" if row["ours"] <= 1.2 * row["peer"] else "short")
    assert 10 < row["peer_mb"] < 1000
