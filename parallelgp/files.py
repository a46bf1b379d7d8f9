"""A run's files, and replacing one so that a crash leaves either the old contents or the new."""

import errno
import os
from collections.abc import Iterable
from pathlib import Path

MODEL_FILE, CHECKPOINT_FILE, SUMMARY_FILE = "model.json", "checkpoint.h5", "summary.json"
RUN_FILES = (MODEL_FILE, CHECKPOINT_FILE, SUMMARY_FILE)
FRONT_FOLDER, REPORT_FILE = "front", "report.html"
SELECTION_FILE, PROTOTYPES_FILE = "selection.json", "prototypes.json"
CLAIM_FILE, DRAFT_SUFFIX = ".claim", ".draft"


def write_atomically(path: Path, contents: bytes | Iterable[bytes]) -> None:
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}{DRAFT_SUFFIX}")
    try:
        with draft.open("xb") as file:
            file.writelines([contents] if isinstance(contents, bytes) else contents)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        draft.unlink(missing_ok=True)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)  # the rename is durable only once the folder is
    except OSError as error:
        if error.errno != errno.EINVAL:  # some network file systems cannot sync a folder
            raise
    finally:
        os.close(folder)
