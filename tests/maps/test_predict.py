import csv
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import rasterio
from rasterio.control import GroundControlPoint

from parallelgp.expression.nodes import Leaf, Number, call
from parallelgp.model.forms.firing import Cell, Detector, Firing, firing_model
from parallelgp.model.model import Model, Score
from parallelgp.model.storage import model_bytes
from tests.commands import assert_refused, command, files_under, python, write_csv
from tests.model.examples import CLINIC
from tests.rasters import GRID, TILED, read_band, write_raster

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")

NAMES = "red", "green", "nir"
RED, GREEN, NIR = (Leaf(Number(name, 90.0), 0.02, 100.0) for name in NAMES)
MODEL = Model(
    ("crop", "forêt <old>", "water"),
    "cover",
    NAMES,
    frozenset(),
    (call("tanh", RED), call("mul", GREEN, NIR), NIR),
    (Score(0.1, ((0, 1.0),)), Score(0.0, ((1, 0.7),)), Score(-0.2, ((2, 0.5), (0, -0.3)))),
)
BANDS = np.random.default_rng(0).integers(1, 200, (3, 37, 53)).astype(np.uint8)
HOLE = np.random.default_rng(1).random(BANDS.shape[1:]) < 0.2
VRT = "<VRTDataset rasterXSize='53' rasterYSize='37'><VRTRasterBand band='1'/></VRTDataset>"


def predict(*words, model=MODEL):
    Path("model.json").write_bytes(model_bytes(model))
    return command("predict", "model.json", *words)


def mapped(scene, *flags, model=MODEL):
    """Each pixel's class by the map's own tags: None for no-data, and "" for an abstention."""
    result = predict(scene, "--out", "map.tif", *flags, model=model)
    assert result.returncode == 0, result.stderr
    with rasterio.open("map.tif") as file:
        tags = file.tags()
        names = {int(key[6:]): name for key, name in tags.items() if key.startswith("CLASS_")}
        names |= {file.nodata: None, int(tags.get("ABSTAINED", -1)): ""}
        assert len({file.colormap(1)[int(v)] for v in names if v >= 0}) >= len(names) - 1
        return [names[value] for value in file.read(1).ravel().tolist()]


def as_table(bands=BANDS, hole=False, model=MODEL):
    columns = dict(zip(NAMES, bands.reshape(3, -1).tolist(), strict=True))
    write_csv("pixels.csv", columns | {"pixel": range(bands[0].size)})  # so no row is blank
    rows = list(csv.reader(predict("pixels.csv", model=model).stdout.splitlines()))[1:]
    return np.where(np.ravel(hole), None, [row[0] for row in rows]).tolist()


@pytest.mark.parametrize(
    ("dtype", "nodata", "layout"),
    [
        ("uint8", 0, TILED),
        ("int16", -9999, {"blockysize": 3, "interleave": "band"}),
        ("float32", -9999.9, {"blockysize": 37, "compress": "deflate"}),
        ("float64", np.nan, {"bigtiff": "yes", "endianness": "big"}),
    ],
)
def test_labels_are_those_of_the_same_pixels_as_a_table(dtype, nodata, layout):
    missing = HOLE | (np.random.default_rng(2).random(BANDS.shape) < 0.1)
    bands = np.where(missing, nodata, BANDS.astype(dtype)).astype(dtype)
    scene = write_raster("scene.tif", bands, nodata=nodata, **layout)
    expected = as_table(np.where(missing, None, BANDS), missing.all(axis=0))
    assert set(expected) == {None, *MODEL.classes}
    assert mapped(scene, "--threads", 1) == mapped(scene, "--threads", 3) == expected
    partial = (missing.any(axis=0) & ~missing.all(axis=0)).sum()
    assert f"{partial} pixels lack some" in predict(scene, "--out", "map.tif").stderr
    with rasterio.open("map.tif") as file:
        assert (file.crs, file.transform) == (GRID["crs"], GRID["transform"])


@pytest.mark.parametrize("internal", [True, False])
def test_a_mask_is_kept(internal):
    with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=internal):
        scene = write_raster("scene.tif", BANDS, mask=~HOLE)
    assert mapped(scene) == as_table(hole=HOLE)


@pytest.mark.parametrize("written", [-3.4e38, -3.40282e38])
def test_a_rounded_no_data_value_stands_for_the_lowest_float(written):
    bands = np.where(HOLE, np.finfo("f4").min, BANDS)
    assert mapped(write_raster("scene.tif", bands, nodata=written)) == as_table(hole=HOLE)


def test_scale_and_offset_apply_unless_the_model_is_of_stored_values():
    encoded = write_raster("a.tif", BANDS * np.int16(4) + 40, scaling=(0.25, -10))
    assert mapped(encoded) == mapped(write_raster("b.tif", BANDS, scaling=(1e-4, 0))) == as_table()


def test_alpha_is_a_mask_unless_it_holds_measurements():
    scene = write_raster("scene.tif", [*BANDS, np.uint8(255) * ~HOLE])
    assert mapped(scene) == as_table(hole=HOLE)
    bands = np.array([*BANDS[:2], BANDS[2] * ~HOLE])
    scene = write_raster("scene.tif", np.uint8([BANDS[0], *bands]), ["blue", *NAMES])
    with rasterio.open(scene) as file:
        assert file.colorinterp[3].name == "alpha"
    assert mapped(scene) == as_table(bands)


def test_control_points_and_sidecars_place_the_map():
    points = [GroundControlPoint(row, col, 10 + col, 50 - row) for row in (0, 9) for col in (0, 9)]
    mapped(write_raster("points.tif", BANDS, transform=None, gcps=points))
    with rasterio.open("map.tif") as file:
        assert [(p.row, p.x) for p in file.gcps[0]] == [(p.row, p.x) for p in points]
        assert file.gcps[1] == GRID["crs"]
    mapped(write_raster("point.tif", BANDS, tags={"AREA_OR_POINT": "Point"}))
    with rasterio.open("map.tif") as file:
        assert file.transform == GRID["transform"]
    write_raster("plain.tif", BANDS * ~HOLE, nodata=0, profile="baseline", tfw="yes")
    assert mapped("plain.tif") == as_table(hole=HOLE)
    with rasterio.open("map.tif") as file:
        assert (file.crs, file.transform) == (GRID["crs"], GRID["transform"])


def test_abstentions_differ_from_no_data():
    rules = Cell((Detector(0, RED, 0.9), Detector(2, call("mul", GREEN, NIR), 0.8)))
    model = firing_model(MODEL, Firing((rules,), True, 1.0))
    expected = as_table(hole=HOLE, model=model)
    assert {"", None} < set(expected)
    assert mapped(write_raster("scene.tif", BANDS * ~HOLE, nodata=0), model=model) == expected


@pytest.mark.parametrize(
    ("classes", "values"),
    [((0, 7, 42), {0, 7, 42}), ((1, 254, 255), {1, 254, 255}), ((-1, 0, 1), {1, 2, 3})],
)
def test_whole_labels_are_their_own_pixel_values(classes, values):
    model = replace(MODEL, classes=classes)
    assert mapped(write_raster("scene.tif", BANDS), model=model) == as_table(model=model)
    assert set(read_band("map.tif").ravel()) == values


def test_bands_are_matched_by_description_or_as_given():
    shuffled, expected = BANDS[[2, 0, 0, 0, 1]], as_table()
    assert mapped(write_raster("a.tif", shuffled, ["NIR", "x", "red", "y", "green"])) == expected
    assert mapped(write_raster("b.tif", shuffled), "--bands", "2,5,1") == expected
    assert mapped(write_raster("c.tif", BANDS, ["B4", "B3", "B8"])) == expected


def test_bad_input_is_refused_and_nothing_is_touched(tmp_path):
    write_raster("scene.tif", BANDS, tfw="yes")
    write_raster("two.tif", BANDS[:2])
    write_raster("moved.tif", BANDS, ["nir", "green", "swir"])
    write_raster("complex.tif", BANDS.astype(np.complex64))
    Path("cut.tif").write_bytes(Path(write_raster("cut.tif", BANDS)).read_bytes()[:3000])
    Path("head.tif").write_bytes(b"II*\0junk")
    Path("link.tif").symlink_to("scene.tif")
    Path("map.tif").write_text("an earlier map")
    Path("model.json").write_bytes(model_bytes(MODEL))
    Path("text.json").write_bytes(model_bytes(CLINIC))
    before = files_under(tmp_path)
    for words, complaint in {
        "model.json scene.tif": "--out map.tif",
        "model.json scene.tif --out link.tif": "would overwrite",
        "model.json scene.tif --out scene.tfw": "would overwrite",
        "model.json scene.tif --out map.tif --bands 1,2": "the model has 3 columns",
        "model.json scene.tif --out map.tif --threads 0": "--threads must be",
        "model.json two.tif --out map.tif": "has 2 bands for the model's 3",
        "model.json moved.tif --out map.tif": "'nir' is not in the model's order",
        "model.json complex.tif --out map.tif": "complex numbers",
        "model.json cut.tif --out map.tif --bands 1,2,3": "cut.tif is a damaged",
        "model.json head.tif --out map.tif": "head.tif is a damaged",
        "text.json scene.tif --out map.tif": "reads text",
    }.items():
        assert_refused(command("predict", *words.split()), complaint)
    assert files_under(tmp_path) == before


def test_only_geotiffs_are_opened():
    scene = write_raster("scene.tif", BANDS)
    Path("virtual.tif").write_text(VRT)
    assert predict("virtual.tif", "--out", "map.tif").returncode == 2
    Path("scene.tif.msk").write_text(VRT)
    assert_refused(predict(scene, "--out", "map.tif"), "scene.tif.msk is a damaged or unsupported")
    Path("scene.tif.msk").unlink()
    with rasterio.open(scene, "r+") as file:
        file.update_tags(ns="OVERVIEWS", OVERVIEW_FILE="virtual.tif")
    assert_refused(predict(scene, "--out", "map.tif"), "points to another file")


def test_an_earlier_maps_sidecars_go_with_it():
    mapped(scene := write_raster("scene.tif", BANDS))
    Path("map.tif.ovr").write_text("of the earlier map")
    mapped(scene)
    assert not Path("map.tif.ovr").exists()


def test_without_rasterio_one_line_says_how_to_get_it(monkeypatch):
    scene = write_raster("scene.tif", BANDS)
    monkeypatch.setitem(sys.modules, "rasterio", None)
    assert_refused(predict(scene, "--out", "map.tif"), "pip install 'parallelgp[maps]'")
    assert_refused(command("train", scene, "--labels", scene), "pip install 'parallelgp[maps]'")


def test_a_table_loads_neither_rasterio_nor_numba():
    as_table()
    program = (
        "import sys; from parallelgp.cli.main import main;"
        "sys.exit(main(['predict', 'model.json', 'pixels.csv'])"
        " or 'rasterio' in sys.modules or 'numba' in sys.modules)"
    )
    assert python("-c", program).returncode == 0


@pytest.mark.parametrize(
    ("data", "out"),
    [("scene.tif", name) for name in ("map.png", "map.JPG", "map.tif.gz", "map.gpkg")]
    + [("pixels.csv", name) for name in ("map.tif", "labels.parquet", "labels.xlsx")],
)
def test_the_name_of_another_format_is_refused(data, out):
    write_raster("scene.tif", BANDS)
    write_csv("pixels.csv", {name: [1, 2] for name in NAMES})
    assert_refused(predict(data, "--out", out), "as in --out")
    assert not Path(out).exists()
    assert predict(data, "--out", "result.v2").returncode == 0
