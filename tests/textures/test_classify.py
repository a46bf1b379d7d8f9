import csv
import io
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from skimage import data

from parallelgp import load_model
from parallelgp.textures.statistics import NAMES, features_of
from parallelgp.textures.table import PatchTable, parse_target, target_name
from tests.commands import assert_refused, command, files_under, model_of, summary_of, train
from tests.textures.pictures import load, noisy, save

KINDS = "chequers!", "horizontal", "vertical"
BRIEF = "--population", 30, "--generations", 12, "--islands", 2


def texture(*words, ranks=1):
    result = command("texture", *words, ranks=ranks)
    assert result.returncode == 0, result.stderr
    return result


def rows_of(*words):
    return list(csv.DictReader(io.StringIO(texture(*words).stdout)))


@pytest.fixture
def patterns():
    for kind in KINDS:
        for seed in range(4):
            save(f"images/{kind}/{seed}.png", noisy(kind, 70, 100 + 20 * seed, seed))


def test_photographed_textures_are_classified_at_95_percent_from_separate_regions():
    for name in "brick", "grass", "gravel":
        save(f"images/{name}/photo.png", getattr(data, name)())
    assert "held out 2 of the 8 groups" in texture("classify", "images", "--out", "run").stdout
    summary = summary_of("run")
    assert (summary["rows"], summary["features"], summary["test_rows"]) == (768, 22, 192)
    assert summary["test_accuracy"] >= 0.95


def test_noisy_stripes_and_chequers_are_classified_and_new_images_labelled(patterns):
    texture("classify", "images", "--out", "run", "--patch", 16, *BRIEF)
    assert summary_of("run")["test_accuracy"] >= 0.9
    for kind in KINDS:
        save(f"new/{kind}.png", noisy(kind, 40, 50, seed=9))
    save("new/tiny.png", noisy("vertical", 5, 5))
    shutil.copy("run/model.json", "alone.json")
    rows = rows_of("predict", "alone.json", "new")
    expected = [(f"new/{kind}.png", "6", kind) for kind in KINDS]
    assert [(row["image"], row["patches"], row["prediction"]) for row in rows] == expected

    patch = rows_of("predict", "run", "new/vertical.png", "--each-patch")[-1]
    assert (patch["left"], patch["top"]) == ("32", "16")
    features = features_of(load("new/vertical.png")[None, 16:32, 32:48])
    chances = load_model("run").predict_proba(dict(zip(NAMES, features.T, strict=True)))
    assert [float(patch[f"p_{kind}"]) for kind in KINDS] == pytest.approx(chances[0])
    assert_refused(command("texture", "predict", "run", "new/tiny.png"), "smaller than the model's")
    overwriting = command("texture", "predict", "run", "new", "--out", "new/tiny.png")
    assert_refused(overwriting, "would overwrite")


def test_twelve_bit_images_share_one_range_in_training_and_in_prediction():
    """Stretched by itself, a dim image would pass for a bright one of 10 bits."""
    for seed in range(5):
        for name, gain in {"bright": 16, "dim": 4}.items():
            pixels = noisy("vertical", 64, 64, seed) * np.uint16(gain)
            pixels[0, 0] = 65535  # a stuck pixel
            save(f"images/{name}/{seed}.png" if seed else f"new/{name}.png", pixels)
    notes = texture("classify", "images", "--out", "run", *BRIEF).stderr
    assert "black to white is 0 to 4,095 in 8 images" in notes
    for name in "bright", "dim":
        save("bytes.png", np.uint8(load(f"new/{name}.png").clip(0, 4095) / 4095 * 255 + 0.5))
        deep, shallow = rows_of("predict", "run", f"new/{name}.png", "bytes.png")
        assert deep["prediction"] == name and deep["p_dim"] == shallow["p_dim"]
    save("full.png", noisy("vertical", 64, 64) * np.uint16(256))
    assert_refused(command("texture", "predict", "run", "full.png"), "white were 0 to 4,095")


@pytest.mark.parametrize(
    ("dtype", "black", "gain"),
    [("uint16", 29_000, 2), ("int32", -1000, 9), ("float32", 0, 1e-8), ("float32", -1, 0.008)],
)
def test_values_of_any_range_keep_their_texture(dtype, black, gain):
    greys = noisy("vertical", 64, 64)
    save("images/a/0.tif", (black + gain * greys.astype(float)).astype(dtype))
    table = PatchTable(Path("images"), 64)
    ours, theirs = table.images[0].features[0], features_of(greys[None])[0]
    np.testing.assert_allclose(ours[6::5], theirs[6::5], atol=0.02)  # the correlations
    assert ours[1] > theirs[1] / 2
    assert parse_target(target_name(64, table.ranges)) == (64, table.ranges)


def test_wholly_transparent_patches_are_left_out_and_faint_images_noted():
    greys, alpha = noisy("vertical", 64, 96), np.zeros((64, 96), np.uint8)
    save("images/a/unused-alpha.png", np.dstack([greys, alpha]))
    alpha[32:, 40:] = 255
    save("images/b/cut-out.png", np.dstack([greys, greys, greys, alpha]))
    save("images/c/dark.png", greys // 16)
    places = [row["patch"] for row in rows_of("features", "images")]
    assert places[6:8] == ["b/cut-out.png@32+32", "b/cut-out.png@64+32"] and len(places) == 14
    assert "texture in 1 image, such as 'images/c/dark" in texture("features", "images").stderr


def test_a_stop_and_a_resume_on_two_ranks_give_the_model_that_train_does(patterns):
    texture("features", "images", "--patch", 16, "--out", "table.csv")
    train("table.csv", "--group", "region", "--ignore", "patch", "--out", "plain", *BRIEF)
    texture("classify", "images", "--out", "run", "--patch", 16, "--stop-after", 5, *BRIEF)
    before = files_under("run")
    for words, complaint in (((), "add --resume"), (("--resume", "--patch", 8), "another --patch")):
        assert_refused(command("texture", "classify", "images", "--out", "run", *words), complaint)
    assert files_under("run") == before
    texture("classify", "images", "--out", "run", "--resume", ranks=2)
    assert model_of("run") == model_of("plain")


def test_regions_are_whole_images_or_strips_and_say_nothing_of_the_class(patterns):
    shutil.copy("images/vertical/0.png", "images/vertical/copy.png")
    save("images/lone/deep/wide.png", noisy("vertical", 64, 270))
    regions, homes = {}, {}
    for row in rows_of("features", "images"):
        name, corner = row["patch"].split("@")
        left, top = map(int, corner.split("+"))
        patch = load(f"images/{name}")[None, top : top + 32, left : left + 32]
        assert [float(row[each]) for each in NAMES] == features_of(patch)[0].tolist()
        regions.setdefault(row["texture_32px"], set()).add(row["region"])
        homes.setdefault(name, set()).add(row["region"])
        if name.startswith("lone"):
            assert int(row["region"]) == 1 + left // 64
    assert regions == {kind: set("1234") for kind in (*KINDS, "lone")}
    assert [name for name in homes if len(homes[name]) > 1] == ["lone/deep/wide.png"]
    assert homes["vertical/copy.png"] == homes["vertical/0.png"]


def test_train_with_no_options_cannot_learn_the_file_names(patterns):
    texture("features", "images", "--out", "table.csv")
    assert "left out 'patch'" in train("table.csv", "--out", "run", *BRIEF)


def test_strays_are_noted_and_odd_names_stay_text(patterns):
    save(os.fsdecode(b'images/=a%d,"b"/\xff.PNG'), noisy("vertical", 32, 32), format="PNG")
    save("images/vertical/tiny.png", noisy("vertical", 31, 99))
    Path("images/empty").mkdir()
    Path("images/vertical/loop").symlink_to("..")
    for name in "README", "vertical/Thumbs.db", "vertical/._0.png":
        Path("images", name).write_text("no image")
    result = texture("features", "images")
    for note in "3 stray files", "1 image smaller than a patch", "1 folder with no image":
        assert note in result.stderr
    first = next(csv.DictReader(io.StringIO(result.stdout)))
    assert (first["patch"], first["texture_32px"]) == ('\'=a%d,"b"/\\xff.PNG@0+0', '\'=a%d,"b"')


def test_bad_input_is_refused_and_nothing_is_written(patterns):
    save("one/a/0.png", noisy("vertical", 64, 64))
    shutil.copytree("one", "few")
    save("few/b/0.png", noisy("vertical", 40, 40))
    shutil.copytree("one", "bad")
    Path("bad/a/1.jpg").write_text("no image")
    for name in "missing/n.a.", "spaced/a ":
        shutil.copytree("one/a", name)
    for name in "train", "Test":
        shutil.copytree("few", f"split/{name}")
    before = files_under(".")
    for words, complaint in {
        "features absent": "cannot read the folder absent",
        "features images/vertical": "make one in it for each class",
        "features images --patch 7": "from 8 to 2,048",
        "features images --patch 71": "give a smaller --patch",
        "features images --pach 8": "did you mean '--patch'",
        "features images --out images/vertical/0.png": "would overwrite",
        "features bad --out table.csv": "bad/a/1.jpg is damaged",
        "classify bad": "bad/a/1.jpg is damaged",
        "features missing": "rename the folder 'missing/n.a.'",
        "features spaced": "rename the folder 'spaced/a '",
        "classify split": "parts of a split, not classes",
        "classify one": "only one folder",
        "classify few": "few/b has only one patch",
        "classify images --test other": "must be a fraction",
        "classify images --seed x": "--seed must be",
    }.items():
        assert_refused(command("texture", *words.split()), complaint)
    assert files_under(".") == before
