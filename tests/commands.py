"""Running the product as a user does, and tables to run it on."""

import contextlib
import csv
import io
import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from parallelgp.cli.main import main

TIMEOUT = 240  # a cold compile on a busy machine fits; a hang does not
TRAIN = ("-m", "parallelgp.run")


def find_mpirun():
    places = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
    found = shutil.which(os.environ.get("MPIRUN", "mpirun"), path=places)
    assert found, "there is no mpirun: install the extra [mpich]"
    return found


@contextlib.contextmanager
def started(*words, ranks=1, cwd=None, env=None):
    """Python with these arguments, under mpirun if there are several ranks."""
    launcher = [find_mpirun(), "-n", str(ranks)] if ranks > 1 else []
    with subprocess.Popen(
        [*launcher, sys.executable, *map(str, words)],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        cwd=cwd,
        env=os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])} | (env or {}),
    ) as process:
        try:
            yield process
        finally:
            process.kill()  # mpirun's ranks end with it


def ended(process):
    out, err = process.communicate(timeout=TIMEOUT)
    return subprocess.CompletedProcess(process.args, process.returncode, out, err)


def python(*words, **options):
    with started(*words, **options) as process:
        return ended(process)


def command(*words, ranks=1):
    """One rank runs in this process, which saves loading the kernel again."""
    if ranks > 1:
        return python("-m", "parallelgp", *words, ranks=ranks)
    out, err = io.TextIOWrapper(io.BytesIO(), "utf-8"), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        status = main(list(map(str, words)))
    out.seek(0)
    return subprocess.CompletedProcess(words, status, out.read(), err.getvalue())


def train(*words, ranks=1):
    """What a successful run prints."""
    result = command("train", *words, ranks=ranks)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def assert_refused(result, complaint):
    assert result.returncode == 2, result.stderr
    (line,) = result.stderr.splitlines()
    assert line.startswith("parallelgp: error: ")
    assert complaint in line
    assert result.stdout == ""


def assert_only_run_files(folder):
    names = {path.name for path in Path(folder).iterdir()}
    assert names == {"checkpoint.h5", "model.json", "summary.json", "front"}


def wait_for(path, process):
    deadline = time.monotonic() + TIMEOUT
    while not path.exists():
        assert process.poll() is None, process.stderr.read()
        assert time.monotonic() < deadline
        time.sleep(0.005)


def model_of(folder):
    return (Path(folder) / "model.json").read_bytes()


def summary_of(folder):
    return json.loads((Path(folder) / "summary.json").read_bytes())


def files_under(folder):
    """Equal before and after only if nothing was created, removed or written again."""
    return {
        path: path.is_file() and (path.read_bytes(), path.stat().st_ino, path.stat().st_mtime_ns)
        for path in Path(folder).rglob("*")
    }


def mixed_columns(n_rows, labels=("high", "low", "mid"), seed=0):
    """Numbers, missing cells and text, all of which bear on the label."""
    random = np.random.default_rng(seed)
    a, b, noise = random.normal(size=(3, n_rows)).round(3)
    colour = random.choice(["red", "deep blue", "green", None], n_rows)
    missing = random.random(n_rows) < 0.1
    signal = a * b + a + (colour == "red") - missing + 0.2 * noise
    classes = signal.argsort().argsort() * len(labels) // n_rows
    return {
        "a": a.tolist(),
        "dose (mg)": np.where(missing, None, (500 + 40 * b).round(2)).tolist(),
        "colour": colour.tolist(),
        "label": [labels[index] for index in classes],
    }


def write_csv(path, columns):
    with Path(path).open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([list(columns), *zip(*columns.values(), strict=True)])
    return path
