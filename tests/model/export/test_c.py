from functools import partial

from tests.model.export.cases import ties_that_need_every_rounding
from tests.model.export.runners import assert_agrees, run_c


def test_an_optimising_compiler_fuses_no_operations():
    run = partial(run_c, flags=["-std=gnu11", "-O3", "-march=native"])
    assert_agrees(run, *ties_that_need_every_rounding())
