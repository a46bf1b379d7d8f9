"""Images to work on, and a reader of saved formulas that shares no code with the product."""

import re
from pathlib import Path

import numpy as np
from PIL import Image


def save(path, pixels, **options):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path, **options)
    return path


def load(path):
    with Image.open(path) as image:
        return np.asarray(image)


def noisy(kind, height, width, seed=0):
    random = np.random.default_rng([seed, len(kind)])
    rows, columns = (np.indices((height, width)) + random.integers(6)) // 3
    bright = {"horizontal": rows, "vertical": columns, "chequers!": rows + columns}[kind] % 2
    return random.normal(80 + 90 * bright, 35).clip(0, 255).astype(np.uint8)


def drawn(description, width, height):
    formula = description.splitlines()[0].removeprefix("value = ")
    formula = re.sub(r"\d[\d.]*(e-?\d+)?", r"number(\g<0>)", formula)
    row, column = np.indices((height, width))
    names = {"x": (2 * column + 1) / width - 1, "y": (2 * row + 1) / height - 1}
    with np.errstate(all="ignore"):
        value = eval(formula, names | {"sin": np.sin, "cos": np.cos, "number": np.float64})
        greys = np.where(np.isfinite(value), np.round(127.5 * (1 + np.sin(value))), 0)
    return np.broadcast_to(greys, row.shape)
