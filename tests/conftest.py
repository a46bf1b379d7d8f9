import signal

import pytest

from parallelgp.parallel.group import Group
from parallelgp.parallel.launcher import join_world
from parallelgp.parallel.signals import STOP_SIGNALS
from tests.tools import program

QUIET = "gpu", "quic", "background-networking", "component-update", "sync"

pytest.register_assert_rewrite("tests.commands", "tests.engine.bit_strings")


def pytest_collection_modifyitems(config, items):
    """Tests marked `mpi` are not skipped: test_on_ranks.py runs them under mpirun."""
    if not config.getoption("--with-mpi"):
        items[:] = [item for item in items if not item.get_closest_marker("mpi")]


@pytest.fixture(params=["alone", pytest.param("ranks", marks=pytest.mark.mpi(min_size=2))])
def world(request):
    """Runs one test body in a single process, and again on real ranks."""
    return Group() if request.param == "alone" else join_world()


@pytest.fixture
def shared_path(world, tmp_path):
    return world.broadcast(tmp_path)


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright  # too slow to import for every test

    path, flags = program("chromium"), [f"--disable-{name}" for name in QUIET]
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path, args=flags)


@pytest.fixture(autouse=True)
def signal_handlers():
    """Training in this process takes over Ctrl-C."""
    handlers = {number: signal.getsignal(number) for number in STOP_SIGNALS}
    yield
    for number, handler in handlers.items():
        signal.signal(number, handler)
