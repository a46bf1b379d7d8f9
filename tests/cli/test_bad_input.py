"""Bad input gets one line and status 2, and nothing is created or changed."""

import errno
import shlex
import shutil
from pathlib import Path

import pytest

from tests.commands import assert_refused, command, files_under, mixed_columns, train, write_csv

# These are also tried on three ranks.
MAIN_CASES = {
    "absent.csv": "absent.csv does not exist",
    "empty.csv": "empty",
    "one_class.csv": "only one class",
    "data.csv --target a": "continuous",
    "data.csv --target lable": "did you mean 'label'?",
    "data.csv --shards 2": "does not divide",
    "data.csv --out used": "already holds a run",
    "other.csv --out used --resume": "other data",
    "data.csv --out used --resume --seed 1": "--seed 1: the run began with --seed 0",
    "data.csv --out damaged --resume": "damaged",
    "data.csv --iland 2": "did you mean '--islands'?",
    "data.csv --primitives add,mull": "did you mean 'mul'?",
    "data.csv --test one_class.csv": "one of the training labels",
    "data.csv --out data.csv": "not a folder",
}
OTHER_CASES = {
    "data.csv --resume": "--resume needs --out",
    "data.csv --out ''": "name is empty",
    f"data.csv --out {'x' * 300}": "too long",
    "data.csv --out model_only --resume": "no checkpoint",
    "data.csv --out used --resume --target colour": "another target",
    "--out used --resume --primitives add,mul": "with --primitives add,mul:",
    "--out used --resume --max-size 9": "began with no --max-size",
    "--out used --resume --test 0": "--test 0.0",
    "data.csv other.csv": "too many arguments",
    "data.csv --seed": "expected one argument",
    "data.csv --population 2.5": "whole number",
    "data.csv --time-limit nan": "0 or more",
    "data.csv --primitives ,": "at least one",
    "data.csv --test 1": "fraction",
    "data.csv --test ./data.csv": "is the training data",
    "data.csv --keep color": "did you mean 'colour'?",
    "data.csv --class-weight hihg=2": "did you mean 'high'?",
    "data.csv --class-weight high=0,low=0": "two must count",
    "data.csv --sample-weight a": "0 or more",
    "data.csv --sample-weight label": "both the labels and the weights",
    "data.csv --config absent.toml": "cannot read absent.toml",
    "data.csv --config data.csv": "cannot read data.csv",
    "constant.csv": "no input column varies",
}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder, columns = tmp_path_factory.mktemp("files"), mixed_columns(90)
    write_csv(folder / "data.csv", columns)
    write_csv(folder / "other.csv", columns | {"a": [9.5, *columns["a"][1:]]})
    write_csv(folder / "one_class.csv", columns | {"label": ["same"] * 90})
    write_csv(folder / "constant.csv", {"a": [1] * 90, "label": columns["label"]})
    (folder / "empty.csv").touch()
    train(folder / "data.csv", "--out", folder / "used", "--stop-after", 1)
    for name in "damaged", "model_only":
        shutil.copytree(folder / "used", folder / name)
    (folder / "damaged/checkpoint.h5").write_bytes(b"\x89HDF")
    (folder / "model_only/checkpoint.h5").unlink()
    return folder


@pytest.mark.parametrize(
    ("words", "ranks"),
    [(words, 1) for words in MAIN_CASES | OTHER_CASES] + [(words, 3) for words in MAIN_CASES],
    ids=lambda value: str(value)[:50],
)
def test_it_is_refused(words, ranks, files, monkeypatch):
    monkeypatch.chdir(files)
    before = files_under(files)
    result = command("train", *shlex.split(words), ranks=ranks)
    assert_refused(result, (MAIN_CASES | OTHER_CASES)[words])
    assert files_under(files) == before


def test_a_folder_that_cannot_be_written_is_refused_before_the_search(files, monkeypatch):
    open_file = Path.open

    def deny(path, mode="r", *arguments, **options):  # permission bits would not stop root
        if path.parent == Path("locked") and "r" not in mode:
            raise PermissionError(errno.EACCES, "Permission denied")
        return open_file(path, mode, *arguments, **options)

    monkeypatch.setattr(Path, "open", deny)
    result = command("train", files / "data.csv", "--out", "locked")
    assert_refused(result, "cannot write in locked: Permission denied")
