"""Train on a folder of images per class, and score on images or regions that were held out."""

import argparse
from contextlib import closing
from pathlib import Path
from typing import Any

from parallelgp.cli import train
from parallelgp.cli.predict import spreadsheet_safe
from parallelgp.cli.texture_options import add_images, note_reading
from parallelgp.config import settings_for
from parallelgp.errors import InputError
from parallelgp.files import write_atomically
from parallelgp.parallel import signals
from parallelgp.textures import PATCH
from parallelgp.training.claim import Claim

TABLE_FILE = "patches.csv"
ABOUT_COLUMNS = ("target", "ignore", "keep", "sample_weight", "group")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_images(parser)
    parser.add_argument(
        "--out",
        metavar="DIR",
        type=train.folder_name,
        help="the run's folder (default: under runs/)",
    )
    parser.add_argument("--resume", action="store_true", help="go on from DIR's checkpoint")
    test = "the share of the regions that is held out (default: 0.25); 0 for none"
    train.add_settings(parser, without=ABOUT_COLUMNS, test=test)


def run(arguments: argparse.Namespace) -> int:
    """The table goes into the run's folder, and the rest is `train`."""
    claim, folder = Claim(), None
    with closing(claim), signals.exit_on_signal(lambda: train.give_up_starting(claim)):
        from parallelgp.parallel.launcher import join_world
        from parallelgp.textures.table import PLACE, REGION

        world = join_world()
        with world.together():
            given = train.given_settings(arguments)
            if world.is_root:
                folder = _write_table(arguments, given, claim)
    out: Path = world.broadcast(folder)
    own = {"data": out / TABLE_FILE, "out": out, "group": REGION, "ignore": PLACE}
    return train.run(argparse.Namespace(**vars(arguments) | own))


def _write_table(arguments: argparse.Namespace, given: dict[str, Any], claim: Claim) -> Path:
    """Returns the run's folder. A table that is already there is never replaced."""
    from parallelgp.textures.counting import count_pairs_compiled
    from parallelgp.textures.table import PatchTable, parse_target
    from parallelgp.training.folder import claim_if_present, find_checkpoint, make_folder

    if fixed := given.keys() & set(ABOUT_COLUMNS):
        raise InputError(f"{arguments.config} sets {min(fixed)}, which this command sets itself")
    if isinstance(given.get("test"), str):
        raise InputError("--test must be a fraction here; `texture predict` labels other images")
    out = arguments.out
    claim_if_present(out, claim)
    if checkpoint := find_checkpoint(out, arguments.resume):
        reading = parse_target(str(checkpoint.settings.get("target")))
        if reading is None or not (out / TABLE_FILE).exists():
            raise InputError(f"cannot resume: {out} has no {TABLE_FILE} from this command")
        side, test = reading[0], checkpoint.settings["test"]
    else:
        side, test = PATCH, settings_for(given).test
    table = PatchTable(arguments.images, arguments.patch or side, count_pairs_compiled)
    if len(table.classes) < 2:
        raise InputError(f"{arguments.images} has only one folder of images; each class needs one")
    if test and table.n_regions < 2:
        lacking = table.folder / min(table.room, key=table.room.__getitem__)
        raise InputError(
            f"{lacking} has only one patch, so none can be held out; add images, or give a"
            " smaller --patch or --test 0"
        )
    contents = b"".join(table.csv_chunks(spreadsheet_safe))
    if out and (out / TABLE_FILE).exists():
        if (out / TABLE_FILE).read_bytes() != contents:
            raise InputError(
                f"{out / TABLE_FILE} comes from other images or another --patch; change --out"
            )
    else:
        out = make_folder(out, arguments.images.absolute(), claim)
        write_atomically(out / TABLE_FILE, contents)
    note_reading(table.images, table.strays, table.empty)
    print(table)
    return Path(out)
