import json
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from parallelgp.cli.texture_generate import GRADED
from parallelgp.engine.checkpoint import read_checkpoint
from parallelgp.errors import InputError
from parallelgp.expression.nodes import Constant, Leaf, call
from parallelgp.kernel.subtrees import ramped_trees
from parallelgp.kernel.trees import CONSTANT, KINDS, LEAF, empty_trees
from parallelgp.textures.clusters import Clusters
from parallelgp.textures.drawing import Texture, X, Y
from parallelgp.textures.grading import GradedRun, Stop, Undo
from parallelgp.textures.method import ALPHABET, texture_of
from parallelgp.textures.painting import paint
from parallelgp.textures.statistics import features_of
from parallelgp.textures.studio import Studio
from parallelgp.training.claim import Claim
from tests.commands import assert_refused, command, files_under
from tests.textures.pictures import drawn, load, noisy, save

TREES = ramped_trees(ALPHABET, 200, 63, key=1)
LIKE = "--like", "target.png", "--population", 20, "--islands", 3, "--size", "70x33"


def likes_vertical_stripes(texture, progress=None):
    greys = texture.draw().astype(float)
    across, down = (abs(np.diff(greys, axis=axis)).mean() for axis in (1, 0))
    return round(1 + 9 * across / (across + down))


def graded(grader, folder="run", resume=False, **given):
    with closing(Claim()) as claim:
        job = GradedRun(Studio(Path(folder), resume, given, claim), GRADED)
        return job, job.run(grader).clusters


def generate(*words, ranks=1):
    result = command("texture", "generate", *words, ranks=ranks)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def saved(folder):
    return {path.name: path.read_bytes() for path in Path(folder).glob("texture-*")}


def test_an_image_is_what_its_printed_formula_computes():
    for index, texture in enumerate(map(texture_of, TREES)):
        size = (301, 223) if index < 10 else (1 + index % 8, 1 + index % 5)
        np.testing.assert_array_equal(texture.draw(*size), drawn(texture.description, *size))


def test_a_population_is_painted_as_each_texture_is_drawn():
    drawings = np.stack([texture_of(tree).draw() for tree in TREES])
    wrong = (paint(TREES) != drawings).mean(axis=(1, 2))
    assert (wrong == 0).mean() > 0.95  # the rest magnify a sine's last bit, or sit on a tie
    assert wrong.mean() < 0.001


@pytest.mark.parametrize("wave", ["sin", "cos"])
@pytest.mark.parametrize("factor", [0, 1, 1e6, 1e12, 1e14, 1e30, np.inf])
def test_waves_are_painted_at_any_frequency(wave, factor):
    trees = empty_trees(1, 4)
    trees["kind"] = CONSTANT, LEAF, KINDS["mul"], KINDS[wave]
    trees["scale"][0, 0] = factor
    with np.errstate(invalid="ignore"):
        values = getattr(np, wave)(factor * np.arange(-63, 64, 2) / 64)
    assert (paint(trees)[0] == np.nan_to_num(np.rint(127.5 * (1 + np.sin(values))))).all()


def test_a_pixel_that_is_not_finite_is_black():
    greys = Texture(call("div", Leaf(Y), Leaf(X))).draw(3, 3)
    assert greys.tolist() == [[235, 0, 20], [128, 0, 128], [20, 0, 235]]
    assert not Texture(call("div", Constant(1.0), Constant(0.0))).draw().any()


def test_a_flat_image_is_never_shown_and_a_repeated_one_is_not_asked_about():
    asked = []
    clusters = Clusters(lambda texture: asked.append(texture) or 1 + len(asked) % 10)
    images = np.stack([texture_of(tree).draw() for tree in TREES])
    features, is_flat = features_of(images), np.ptp(images, axis=(1, 2)) == 0
    grades, n_asked = clusters(TREES, features), len(asked)
    assert is_flat.sum() > 2 and not grades[is_flat].any()
    founders = features_of(np.stack([texture.draw() for texture in asked]))
    assert (225 * founders[:, 2::5] ** 2).mean(axis=1).min() >= 0.5

    gaps = np.sqrt(((features[:, None] - founders) ** 2).mean(axis=2))
    inherited = np.where(grades > 0, 1 + (1 + gaps.argmin(axis=1)) % 10, 0)
    assert clusters(TREES, features).tolist() == inherited.tolist()
    assert len(asked) == n_asked > 5
    assert gaps.min(axis=1)[grades > 0].max() <= 0.1


def test_a_grader_who_likes_vertical_stripes_raises_the_mean_grade_with_few_questions(monkeypatch):
    asked, means, rate = [], [], Clusters.__call__

    def watched(*arguments):
        means.append((grades := rate(*arguments)).mean())
        return grades

    monkeypatch.setattr(Clusters, "__call__", watched)
    job, clusters = graded(lambda each, _: asked.append(each) or likes_vertical_stripes(each))
    assert job.finished and (len(means), clusters.n_images) == (11, 550)
    assert len(asked) == len(set(asked)) == len(clusters.founders) < 550 / 2
    assert means[-1] > means[0] + 3
    assert likes_vertical_stripes(clusters.best(1)[0].texture) >= 9


def test_stopping_undoing_and_extending_change_nothing():
    _, straight = graded(likes_vertical_stripes, "straight", generations=3, seed=4)
    script = iter([Undo, None, None, 3, Undo, None, Stop])

    def fumbling(texture, progress):
        if (step := next(script, None)) in (Undo, Stop):
            raise step
        return step or likes_vertical_stripes(texture)

    job, _ = graded(fumbling, generations=1, seed=4)
    assert not job.finished
    assert len(json.loads(Path("run/grades.json").read_bytes())["grades"]) == 3
    asked = []
    _, resumed = graded(
        lambda each, _: asked.append(each) or fumbling(each, _), resume=True, generations=3
    )
    assert asked == [texture for texture, _ in straight.founders[3:]]
    assert resumed.founders == straight.founders
    assert Path("run/grades.json").read_bytes() == Path("straight/grades.json").read_bytes()


@pytest.mark.parametrize("grade", [0, 11, 2.5, None, True])
def test_a_callback_must_give_a_grade(grade):
    with pytest.raises(InputError, match="from 1 to 10"):
        graded(lambda *_: grade)
    assert json.loads(Path("run/grades.json").read_bytes())["grades"] == {}


def test_like_approaches_the_image_whatever_the_ranks_and_stops():
    target = features_of(load(save("target.png", noisy("vertical", 64, 64)))[None])
    printed = generate(*LIKE, "--generations", 11, "--out", "straight")
    description = Path("straight/texture-1.txt").read_text()
    np.testing.assert_array_equal(load("straight/texture-1.png"), drawn(description, 70, 33))
    best = features_of(drawn(description, 64, 64).astype(np.uint8)[None])
    distance = np.sqrt(((best - target) ** 2).mean())
    assert f"texture-1.png, distance {distance:.4f}" in printed
    at_first = -read_checkpoint(Path("straight/checkpoint.h5")).state.convergence[:, 0, 0].max()
    assert distance < 0.8 * at_first

    assert "Stopped at generation 3" in generate(*LIKE, "--stop-after", 3, "--out", "run")
    generate(*LIKE, "--resume", "--generations", 5, "--out", "run", "--shards", 2, ranks=2)
    generate(*LIKE, "--resume", "--generations", 11, "--out", "run", ranks=2)
    assert saved("run") == saved("straight")

    generate("--like", "target.png", "--resume", "--out", "run", "--size", 1000, "--save", 1)
    assert saved("run").keys() == {"texture-1.png", "texture-1.txt"}
    np.testing.assert_array_equal(load("run/texture-1.png"), drawn(description, 1000, 1000))


def test_bad_input_is_refused_and_nothing_is_changed():
    for name, side in {"target": 20, "other": 30, "tiny": 7, "mine/texture-1": 9}.items():
        save(f"{name}.png", noisy("vertical", side, side))
    generate(*LIKE, "--generations", 2, "--out", "like", "--topology", "grid")
    graded(likes_vertical_stripes, "graded", generations=1, population=8)
    Path("torn").mkdir()
    Path("torn/grades.json").write_text('{"version": 1, "grades": []}')
    before = files_under(".")
    for words, complaint in {
        "--size 8193": "from 1 to 8,192",
        "--size 5x": "from 1 to 8,192",
        "--islands 2": "--islands is for --like",
        "--resume": "needs --out",
        "--out graded": "add --resume",
        "--out graded --resume --seed 1": "the run began with --seed 0",
        "--out like --resume": "another kind of run",
        "--out mine --resume": "another kind of run",
        "--out torn --resume": "cannot read the grades",
        "--out target.png": "not a folder",
        "--like absent.png": "cannot read absent.png",
        "--like tiny.png": "too small",
        "--like other.png --out like --resume": "did not begin with other.png",
        "--like target.png --out like --resume --islands 1": "the run began with --islands 3",
        "--like target.png --out like --resume --generations 1": "already at generation 2",
    }.items():
        assert_refused(command("texture", "generate", *words.split()), complaint)
    assert files_under(".") == before
