import pytest


@pytest.fixture(autouse=True)
def small_windows(monkeypatch, tmp_path):
    monkeypatch.setattr("parallelgp.data.raster.scene.WINDOW_CELLS", 1600)
    monkeypatch.setattr("parallelgp.maps.drawing.PART_PIXELS", 200)
    monkeypatch.setattr("parallelgp.model.model.QUICK_ROWS", 900)
    monkeypatch.chdir(tmp_path)
