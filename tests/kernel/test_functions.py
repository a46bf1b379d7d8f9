import numba
import numpy as np
import pytest

from parallelgp.kernel.functions import from_c_library
from parallelgp.kernel.lanes import emitted
from parallelgp.kernel.tiles import WIDTH


@pytest.mark.filterwarnings("ignore:invalid value")
def test_a_function_without_a_vector_form_comes_from_the_c_library():
    @emitted
    def write(code, x):
        x.store(from_c_library("asin", x.load()))

    values = np.linspace(-1.1, 1, WIDTH, dtype=np.float32)
    expected = np.arcsin(values.astype(float))
    numba.njit(lambda x: write(x))(values)
    np.testing.assert_allclose(values, expected, 1e-6)
