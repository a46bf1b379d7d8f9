"""The texture commands, beside scripts that get the same statistics from scikit-image."""

import marshal
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from benchmarking import Row, as_frame

from features import SIZES, Step, cases, options, scaled
from features.inputs import SEED
from features.timing import command, facts_of, job, output, versus

PATCH, JUDGED_SIDE, LEVELS, POPULATION = 32, 64, 16, 200
IMAGES = {"small": (2, 128), "large": (12, 1024)}  # of each class, and their side
GENERATIONS = {"small": 2, "large": 30}
PROPERTIES = ("contrast", "ASM", "entropy", "homogeneity", "correlation")


@cache
def photographs(size: str) -> tuple[Path, int]:
    """Three classes of blurred noise, and how many patches they have."""
    from PIL import Image
    from scipy.ndimage import uniform_filter

    rng, (count, side) = np.random.default_rng(SEED), IMAGES[size]
    count, root = scaled(count, 2), options.folder / f"photographs_{size}"
    for blur in (2, 3, 4):
        (folder := root / f"blur{blur}").mkdir(parents=True)
        for number in range(count):
            noise = rng.integers(0, 256, (side, side), np.uint8)
            Image.fromarray(uniform_filter(noise, blur)).save(folder / f"{number}.png")
    return root, 3 * count * (side // PATCH) ** 2


def statistics(patches: Any) -> Any:
    """`graycoprops` takes all the matrices at once, which is its fastest use."""
    from skimage.feature import graycomatrix, graycoprops

    angles, levels = np.arange(4) * np.pi / 4, patches // (256 // LEVELS)
    matrices = [graycomatrix(patch, [1], angles, LEVELS, symmetric=True) for patch in levels]
    stacked = np.concatenate(matrices, axis=2)
    moments = [moment(patches, axis=(1, 2))[:, None] for moment in (np.mean, np.std)]
    return np.hstack([*moments, *(graycoprops(stacked, name) for name in PROPERTIES)])


def describe(root: Path, out: Path, classify: bool) -> Step:
    from PIL import Image

    def step() -> None:
        parts, paths = [], sorted(root.glob("*/*.png"))
        for path in paths:
            greys = np.asarray(Image.open(path))
            grid = greys.reshape(len(greys) // PATCH, PATCH, -1, PATCH).swapaxes(1, 2)
            parts.append(statistics(grid.reshape(-1, PATCH, PATCH)))
        x, y = np.vstack(parts), np.repeat([path.parent.name for path in paths], len(parts[0]))
        as_frame(x, y).write_csv(out)
        if classify:
            from sklearn.ensemble import HistGradientBoostingClassifier

            HistGradientBoostingClassifier().fit(x[::2], y[::2]).score(x[1::2], y[1::2])

    return step


def record_formulas(image: Path, generations: int, out: Path) -> Step:
    """Those that our search judges on one island, as Python code by generation."""
    from parallelgp.cli.texture_generate import LIKE
    from parallelgp.config import Settings
    from parallelgp.engine.search import Search
    from parallelgp.parallel.group import Group
    from parallelgp.parallel.layout import Layout
    from parallelgp.textures.likeness import features_to_match
    from parallelgp.textures.method import TextureMethod, texture_of
    from parallelgp.textures.statistics import distances

    target, judged = features_to_match(image), []

    def rate(trees: Any, features: Any) -> Any:
        judged.append([compile(texture_of(tree).formula, "", "eval") for tree in trees])
        return -distances(features, target)

    settings = Settings(**LIKE | {"population": POPULATION, "generations": None, "islands": 1})
    search = Search(TextureMethod(settings, rate), settings, Layout(Group()))
    for _ in range(generations):
        search.advance()
    return lambda: out.write_bytes(marshal.dumps(judged))


def draw_and_describe(formulas: Path) -> Step:
    """They come bred and parsed. As x is a row and y a column, a part with only one is cheap."""
    x = (2 * np.arange(JUDGED_SIDE) + 1) / JUDGED_SIDE - 1
    names = {"x": x, "y": x[:, None], "sin": np.sin, "cos": np.cos}

    @np.errstate(all="ignore")
    def generation(codes: list[Any]) -> Any:
        images = np.zeros((len(codes), JUDGED_SIDE, JUDGED_SIDE), np.uint8)
        for image, code in zip(images, codes, strict=True):
            with suppress(ZeroDivisionError):  # of two constants
                image[:] = np.fmax(np.rint(127.5 * (1 + np.sin(eval(code, names)))), 0)
        return statistics(images)

    return lambda: [*map(generation, marshal.loads(formulas.read_bytes()))]


@cases("texture", ["features", "classify"], ["command"], SIZES)
def describing(action: str, interface: str, size: str) -> Row:
    (root, patches), classify = photographs(size), action == "classify"
    ours = command(interface, "texture", action, root, "--out", output("patches"))
    peer = job(interface, describe, root, output("patches"), classify)
    return versus(patches, ours, peer, "scikit-image" + " and boosting" * classify)


@cases("texture", ["generate"], ["command", "mpi"], SIZES)
def generating(action: str, interface: str, size: str) -> Row:
    image, generations = photographs("small")[0] / "blur3/0.png", scaled(GENERATIONS[size])
    flags = "--population", POPULATION, "--generations", generations, "--size", JUDGED_SIDE
    ours = command(interface, "texture", action, "--like", image, *flags, "--out", output())
    facts_of(record_formulas, image, generations, formulas := options.folder / "formulas")
    peer = job(interface, draw_and_describe, formulas)
    textures = POPULATION * (generations + 1)
    return versus(textures, ours, peer, "baseline: NumPy and scikit-image on the same formulas")
