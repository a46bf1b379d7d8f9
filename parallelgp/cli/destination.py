"""Where a command's result goes: standard output, or a file that is not one of its inputs."""

import argparse
import os
import sys
from collections.abc import Iterable
from pathlib import Path

from parallelgp.errors import InputError
from parallelgp.files import RUN_FILES, write_atomically


def add_model_and_out(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", type=Path, help="a model.json or its run folder")
    parser.add_argument(
        "--out", metavar="FILE", type=Path, help="where to write (default: standard output)"
    )


def check_destination(out: Path | None, *inputs: Path) -> None:
    """Refuse, before any work, an `out` that cannot be written or that would destroy something."""
    if out is None:
        return
    try:
        target = Path(os.path.realpath(out))
        if target.is_dir():
            raise InputError(f"--out {out} is a folder; name a file")
        if not target.parent.is_dir():
            raise InputError(f"--out {out}: there is no folder {target.parent}")
        if target.exists() and any(path.exists() and target.samefile(path) for path in inputs):
            raise InputError(f"--out {out} would overwrite a file that this command reads")
        if target.name in RUN_FILES and any(
            target.with_name(name).exists() for name in RUN_FILES[:2]
        ):
            raise InputError(f"--out {out} is one of a run's own files; choose another name")
    except OSError as error:
        raise InputError(f"cannot write {out}: {error.strerror}") from None


def deliver(out: Path | None, chunks: Iterable[bytes]) -> None:
    if out is None:
        sys.stdout.buffer.writelines(chunks)
        sys.stdout.buffer.flush()
        return
    try:
        if out.exists() and not out.is_file():  # a pipe or a device must not be replaced
            with out.open("wb") as stream:
                stream.writelines(chunks)
        else:
            write_atomically(out.resolve(), chunks)
    except PermissionError as error:
        raise InputError(f"cannot write {out}: {error.strerror}") from None
