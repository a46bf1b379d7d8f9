import shutil
from pathlib import Path

import numpy as np
import pytest
import rasterio
from scipy import ndimage

from parallelgp.config import Settings
from parallelgp.data.raster.fields import find_fields
from parallelgp.data.raster.labelled import read_labelled
from parallelgp.training.examples import read_examples
from tests.commands import assert_refused, command, model_of, summary_of, train, write_csv
from tests.rasters import TILED, read_band, write_raster

RANDOM = np.random.default_rng(0)
TRUTH = np.kron(RANDOM.integers(1, 4, (6, 8)), np.ones((6, 6))).astype(np.uint8)
ROWS, COLUMNS = np.indices(TRUTH.shape)
MARKS = TRUTH * (ROWS % 6 < 4) * (COLUMNS % 6 < 4)  # 48 fields of 16 pixels
BANDS = np.int16(
    [100 * (code == TRUTH) + RANDOM.integers(1, 60, TRUTH.shape) for code in (1, 2, 9)]
)
QUICK = "--population", 30, "--generations", 12


@pytest.fixture
def pair():
    scene = write_raster("scene.tif", BANDS, nodata=-1, **TILED)
    return scene, "--labels", write_raster("labels.tif", MARKS, nodata=0)


@pytest.mark.parametrize("shape", [(1, 9), (9, 1), (2, 2), (30, 41)])
def test_fields_are_the_connected_regions_of_each_label(shape):
    for seed in range(10):
        marks = np.random.default_rng(seed).integers(0, 3, shape).repeat(1 + seed % 2, axis=1)
        marks[0, 0] = 1
        regions = sum(ndimage.label(marks == c, np.ones((3, 3)))[0] * 10 ** (4 * c) for c in (1, 2))
        places = np.flatnonzero(marks)
        ours, theirs = find_fields(places, marks.flat[places], marks.shape[1]), regions.flat[places]
        assert len(set(ours)) == len(set(theirs)) == len(set(zip(ours, theirs, strict=True)))


def test_a_scene_trains_resumes_and_validates_with_whole_fields_held_out(pair):
    printed = train(*pair, *QUICK, "--out", "whole")
    assert "form 48 fields" in printed
    held = np.sum(summary_of("whole")["test_confusion"], axis=1)
    assert (held % 16 == 0).all() and held[:3].all()

    columns = {f"band_{n}": band[MARKS > 0] for n, band in enumerate(BANDS, 1)}
    write_csv("pixels.csv", columns | {"class": MARKS[MARKS > 0]})
    train("pixels.csv", *QUICK, "--test", 0, "--out", "table")
    assert command("predict", "table", pair[0], "--out", "map.tif").returncode == 0
    assert np.array_equal(read_band("map.tif"), TRUTH)

    train(*pair, *QUICK, "--stop-after", 5, "--out", "parts")
    moved = shutil.copy(pair[-1], "moved.tif")
    train("--resume", "--out", "parts", "--labels", moved)
    for words in ("cv", pair[0]), ("report", "parts"):
        assert_refused(command(*words, "--labels", moved, "--out", moved), "moved.tif")
    assert model_of("parts") == model_of("whole")
    assert command("report", "parts").returncode == 0
    crossed = command("cv", *pair, *QUICK, "--folds", 2, "--repeats", 1, "--baselines", "none")
    assert "form 48 fields" in crossed.stdout

    write_raster("five.tif", BANDS[[0, 1, 2, 0, 1]])
    assert_refused(command("predict", "whole", "five.tif", "--out", "map.tif"), "has 5 bands")


@pytest.mark.parametrize("layout", [TILED, {"blockysize": 5}])
def test_the_table_is_the_labelled_pixels_that_have_data_in_reading_order(layout):
    bands = BANDS.copy()
    bands[:, 0], bands[1, 1] = -1, -1
    scene = write_raster("scene.tif", bands, ["red", "", "class"], nodata=-1, **layout)
    labels = write_raster("labels.tif", MARKS, tags={"CLASS_2": "water"})
    pixels, kept = read_labelled(Path(scene), Path(labels)), (MARKS > 0) & (ROWS > 0)
    *numbers, classes = pixels.table.columns.values()
    assert pixels.names == ("red", "band_2", "class", "class_2")
    np.testing.assert_array_equal(numbers, np.where(bands < 0, np.nan, bands)[:, kept])
    expected = np.array(["", "1", "water", "3"])[MARKS[kept]]
    assert np.array_equal(np.array(classes.categories)[classes.codes], expected)
    assert "0 is read as unlabelled" in pixels.notes[1]


@pytest.mark.parametrize("background", [0, -1, 255, -9999, np.finfo("f4").min])
def test_an_undeclared_background_is_not_a_class(pair, background):
    write_raster("labels.tif", np.where(MARKS > 0, MARKS, np.float32(background)))
    examples = read_examples(Path("scene.tif"), Settings(labels="labels.tif"))
    assert (examples.labels.classes, examples.source.n_rows) == ((1, 2, 3), 48 * 16)


def test_a_gap_in_the_scene_does_not_part_a_field(pair):
    write_raster("scene.tif", np.where((ROWS % 6 == 1) | (ROWS < 6), -1, BANDS), nodata=-1)
    examples = read_examples(Path("scene.tif"), Settings(labels="labels.tif"))
    assert np.unique(examples.groups, return_counts=True)[1].tolist() == [12] * 40
    assert "form 40 fields" in examples.notes[0]


def test_scenes_are_mapped_alike_however_they_encode_their_values(pair):
    write_raster("scene.tif", BANDS + 1000, scaling=(0.001, -1))
    train(*pair, *QUICK, "--out", "run")
    write_raster("other.tif", BANDS * 10, scaling=(0.0001, 0))
    for scene in "scene.tif", "other.tif", write_raster("plain.tif", BANDS / 1000):
        assert "units" not in command("predict", "run", scene, "--out", "map.tif").stderr
        assert np.array_equal(read_band("map.tif"), TRUTH)
    result = command("predict", "run", write_raster("raw.tif", BANDS), "--out", "map.tif")
    assert "check their units" in result.stderr


def test_a_class_that_is_one_field_is_held_out_in_blocks(pair):
    write_raster("labels.tif", np.uint8(COLUMNS >= 24))
    examples = read_examples(Path("scene.tif"), Settings(labels="labels.tif"))
    assert examples.labels.classes == (0, 1)
    blocks = (ROWS // 9 * 8 + COLUMNS // 6).ravel()
    assert len(set(examples.groups)) == len(set(zip(examples.groups, blocks, strict=True))) == 32
    assert "cut into blocks" in examples.notes[1]


def test_bad_labels_are_refused(pair):
    shifted = rasterio.Affine(30, 0, 5e5 + 15, 0, -30, 5e6)
    for marks, profile, complaint in [
        (MARKS[1:], {}, "it is 48 x 35 pixels, not 48 x 36"),
        (MARKS, {"transform": shifted}, "its transform is"),
        (MARKS, {"crs": "EPSG:32634"}, "its CRS is EPSG:32634"),
        (BANDS, {}, "has 3 bands"),
        (MARKS * 0, {"nodata": 0}, "labels no pixel"),
        (RANDOM.random(MARKS.shape), {}, "they are not classes"),
    ]:
        write_raster("bad.tif", marks, **profile)
        assert_refused(command("train", "scene.tif", "--labels", "bad.tif"), complaint)
    assert_refused(command("train", "scene.tif"), "train on it with --labels")
    assert_refused(command("train", "scene.tif", "--labels", "gone.tif"), "no such file")
    assert_refused(command("train", "--labels", "labels.tif"), "is for a GeoTIFF scene")
    assert_refused(command("train", *pair, "--target", 1), "cannot be the target")
    assert_refused(command("train", *pair, "--test", "labels.tif"), "not a raster")
