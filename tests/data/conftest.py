import pytest

from parallelgp.data.sources import open_source


@pytest.fixture(scope="module")
def opened(tmp_path_factory):
    path = tmp_path_factory.mktemp("data") / "a [1]*.csv"

    def opened(data):
        path.write_bytes(data.encode() if isinstance(data, str) else data)
        return open_source(path)

    return opened
