import shutil
from contextlib import closing

import pytest

from parallelgp.errors import InputError
from parallelgp.training import claim
from parallelgp.training.claim import Claim, living_holder


@pytest.fixture(autouse=True)
def quick_beats(monkeypatch):
    monkeypatch.setattr(claim, "BEAT_SECONDS", 0.02)


@pytest.fixture
def second():
    with closing(Claim()) as second:
        yield second


def hold(folder, monkeypatch, elsewhere=False, renewing=True):
    first = Claim()
    with monkeypatch.context() as patch:
        if elsewhere:
            patch.setattr(claim, "process_table", lambda: "another node")
        if not renewing:
            patch.setattr(Claim, "_keep_renewing", lambda _: None)
        first.take(folder)
    if not renewing:
        monkeypatch.setattr(claim, "LAPSE_SECONDS", 0.1)
    return closing(first)


@pytest.mark.parametrize(("elsewhere", "renewing"), [(False, True), (True, True), (False, False)])
def test_a_living_holder_keeps_its_folder(tmp_path, monkeypatch, second, elsewhere, renewing):
    with hold(tmp_path, monkeypatch, elsewhere, renewing) as first:
        with pytest.raises(InputError, match="in use by another job"):
            second.take(tmp_path)
        second.close()
        first.check()
        assert living_holder(tmp_path)
    assert not list(tmp_path.iterdir())


def test_a_silent_holder_on_another_node_loses_it_and_is_told(tmp_path, monkeypatch, second):
    with hold(tmp_path, monkeypatch, elsewhere=True, renewing=False) as first:
        second.take(tmp_path)
        with pytest.raises(InputError, match="taken over"):
            first.check()
    second.check()


def test_a_copy_of_a_claimed_folder_is_free(tmp_path, monkeypatch, second):
    (tmp_path / "run").mkdir()
    with hold(tmp_path / "run", monkeypatch) as first:
        second.take(shutil.copytree(tmp_path / "run", tmp_path / "copy"))
        first.check()


@pytest.mark.parametrize("contents", [b"", b"[1]", b"\xff"])
def test_a_claim_that_a_crash_garbled_lapses(tmp_path, monkeypatch, second, contents):
    monkeypatch.setattr(claim, "LAPSE_SECONDS", 0.1)
    (tmp_path / ".claim").write_bytes(contents)
    second.take(tmp_path)
    second.check()
