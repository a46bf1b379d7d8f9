"""Time and memory of mapping a 6-band scene with a default model. Other flags go to `predict`.

The scene is noisy, so hardly a pixel repeats. Peak memory is read as Linux reports it.
"""

import tempfile
from pathlib import Path

import numpy as np
import rasterio
from benchmarking import comparison, make_parser, run_training, show, synthetic_table, write_table
from numpy.typing import NDArray
from processes import cost_of, python_on

from parallelgp import load_model

BANDS, CLASSES, TRAINING_ROWS, STRIP_ROWS = 6, 8, 20_000, 256
TARGET_SECONDS, TARGET_MB, CHECKED_PIXELS = 30.0, 1000.0, 1_000_000


def as_counts(x: NDArray[np.float32]) -> NDArray[np.uint16]:
    return (10_000 + 1000 * x).astype(np.uint16)


def write_scene(path: Path, side: int) -> None:
    rng = np.random.default_rng(1)
    grid = {"crs": "EPSG:32633", "transform": rasterio.Affine(30, 0, 5e5, 0, -30, 5e6)}
    layout = {"count": BANDS, "dtype": "uint16", "nodata": 0, "tiled": True}
    with rasterio.open(path, "w", "GTiff", side, side, **grid, **layout) as scene:
        for top in range(0, side, STRIP_ROWS):
            rows = min(STRIP_ROWS, side - top)
            pixels = as_counts(rng.standard_normal((BANDS, rows, side), np.float32))
            scene.write(pixels, window=((top, top + rows), (0, side)))


def write_model(path: Path) -> Path:
    x, y = synthetic_table(TRAINING_ROWS, BANDS, CLASSES)
    table = write_table(path.with_suffix(".parquet"), as_counts(x), y)
    path.write_text(run_training(1, table)["model"])
    return path


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--side", type=int, default=7000)
    parser.add_argument("--model", type=Path, help="one with 6 columns (default: train one)")
    options, flags = parser.parse_known_args()
    side = options.side
    with tempfile.TemporaryDirectory() as folder, rasterio.Env(GDAL_CACHEMAX=1 << 25):
        scene, out = Path(folder, "scene.tif"), Path(folder, "map.tif")
        file = options.model or write_model(Path(folder, "model.json"))
        write_scene(scene, side)
        words = "-m", "parallelgp", "predict", file, scene, "--out", out, *flags
        wall, cpu, peak = cost_of([*python_on(1), *words])
        model, window = load_model(file), ((max(0, side - CHECKED_PIXELS // side), side), (0, side))
        with rasterio.open(scene) as pixels, rasterio.open(out) as drawn:
            expected = model.predict(pixels.read(window=window).reshape(BANDS, -1).T)
            wrong = int((drawn.read(1, window=window).ravel() != expected).sum())
    figures = [
        ("wall seconds", wall, TARGET_SECONDS),
        ("CPU seconds", cpu, None),
        ("peak memory, MB", peak, TARGET_MB),
        (f"labels unlike predict's, of {len(expected):,}", wrong, 0),
        ("model size", model.size, None),
    ]
    rows = [comparison(case, side * side, ours, None, target) for case, ours, target in figures]
    show(rows, f"{side} x {side} pixels of {BANDS} bands; targets are upper limits", options.json)


if __name__ == "__main__":
    main()
