"""Label images with a texture model, as CSV."""

import argparse
import csv
import io
from pathlib import Path

from parallelgp.cli.destination import add_model_and_out, check_destination, deliver
from parallelgp.cli.predict import spreadsheet_safe
from parallelgp.cli.texture_options import note_reading
from parallelgp.errors import DONE, InputError
from parallelgp.parallel.environment import launched_as


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_and_out(parser)
    parser.add_argument(
        "images", metavar="IMAGE", type=Path, nargs="+", help="an image, or a folder of them"
    )
    parser.add_argument(
        "--each-patch", action="store_true", help="a row for each patch, not for each image"
    )


def run(arguments: argparse.Namespace) -> int:
    if launched_as()[0] != 0:
        return DONE
    import numpy as np

    from parallelgp.model.storage import load_model, model_file
    from parallelgp.textures.patches import as_text, find_images, read_patches
    from parallelgp.textures.statistics import NAMES
    from parallelgp.textures.table import parse_target

    model, paths, strays = load_model(arguments.model), list[Path](), list[Path]()
    if (reading := parse_target(model.target)) is None:
        raise InputError(f"{arguments.model} was not trained on a table of texture features")
    for given in arguments.images:
        paths += find_images(given, strays) if given.is_dir() else [given]
    if not paths:
        raise InputError(f"there is no image in {arguments.images[0]}")
    check_destination(arguments.out, model_file(arguments.model), *paths)

    side, ranges = reading
    images = list(read_patches(paths, side, ranges))
    if not (large := [image for image in images if len(image.corners)]):
        raise InputError(f"{paths[0]} is smaller than the model's patches, {side} by {side}")
    features = np.concatenate([image.features for image in large])
    all_chances = model.predict_proba(dict(zip(NAMES, features.T, strict=True)))
    ends = np.cumsum([len(image.corners) for image in large])

    labels, text = [spreadsheet_safe(str(label)) for label in model.classes], io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    where = ["left", "top"] if arguments.each_patch else ["patches"]
    writer.writerow(["image", *where, "prediction", *(f"p_{label}" for label in model.classes)])
    for image, chances in zip(large, np.split(all_chances, ends[:-1]), strict=True):
        places, name = image.corners.tolist(), spreadsheet_safe(as_text(image.path))
        if not arguments.each_patch:
            places, chances = [[len(places)]], chances.mean(axis=0, keepdims=True)
        for place, row in zip(places, chances, strict=True):
            writer.writerow([name, *place, labels[row.argmax()], *row.tolist()])
    note_reading(images, strays)
    deliver(arguments.out, [text.getvalue().encode()])
    return DONE
