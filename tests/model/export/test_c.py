import subprocess
from functools import partial
from pathlib import Path

from tests.model.examples import CLINIC, CLINIC_ROWS
from tests.model.export.cases import ties_that_need_every_rounding
from tests.model.export.runners import STRICT, assert_agrees, run_c
from tests.tools import program


def test_an_optimising_compiler_fuses_no_operations():
    run = partial(run_c, flags=["-std=gnu11", "-O3", "-march=native"])
    assert_agrees(run, *ties_that_need_every_rounding())


def test_the_documented_program(tmp_path):
    page = (Path(__file__).parents[3] / "docs/exports.md").read_text(encoding="utf-8")
    (tmp_path / "main.c").write_text(page.partition("```c\n")[2].partition("```")[0])
    (tmp_path / "clinic.c").write_text(CLINIC.export("c") + "\n")
    subprocess.run(
        [program("gcc"), *STRICT, "main.c", "-lm"], cwd=tmp_path, check=True, timeout=120
    )
    probability = CLINIC.predict_proba(CLINIC_ROWS)[2, 2]
    assert subprocess.check_output(tmp_path / "a.out", text=True) == f"very ill {probability:.2f}\n"
