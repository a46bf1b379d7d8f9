import argparse
import csv
import io
import os
import sys

import pytest

from parallelgp.cli import export, predict
from parallelgp.errors import InputError
from parallelgp.model.model import Model, Score
from parallelgp.model.storage import model_bytes
from tests.model.examples import CLINIC, CLINIC_LABELS, CLINIC_ROWS, X, one_term_model

CLINIC_CSV = "colour,id,dose (mg),age\nred,a,1,50\nmauve,b,4,50\nred,c,4,\n,d,3,50\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """The working folder, with a run and its data."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "run").mkdir()
    (tmp_path / "run/model.json").write_bytes(model_bytes(CLINIC))
    (tmp_path / "data.csv").write_text(CLINIC_CSV)
    return tmp_path


def run(command, *words):
    parser = argparse.ArgumentParser()
    command.add_arguments(parser)
    assert command.run(parser.parse_args(words)) == 0


def records(text):
    return list(csv.reader(io.StringIO(text)))


@pytest.mark.parametrize("chunk_cells", [1, 9, 1000])
def test_predict_writes_labels_and_exact_probabilities(chunk_cells, capsys, monkeypatch):
    monkeypatch.setattr(predict, "CHUNK_CELLS", chunk_cells)
    run(predict, "run", "data.csv")
    output = capsys.readouterr()
    header, *rows = records(output.out)
    assert header == ["prediction", "p_well", "p_ill", "p_very ill"]
    assert [row[0] for row in rows] == CLINIC_LABELS
    assert [list(map(float, row[1:])) for row in rows] == CLINIC.predict_proba(CLINIC_ROWS).tolist()
    assert output.err == ""


def test_a_model_without_terms_gives_a_line_for_each_row(folder, capsys):
    model = Model((False, True), "y", ("x",), frozenset(), (), (Score(0.0), Score(0.5)))
    (folder / "constant.json").write_bytes(model_bytes(model))
    run(predict, "constant.json", "data.csv")
    assert [row[0] for row in records(capsys.readouterr().out)] == ["prediction", *["True"] * 4]


@pytest.mark.parametrize(
    ("label", "written"),
    [
        *[(label, label) for label in ("-1", "+1", "-2.5e3", "+", "--", "007", "<=50K", "'a")],
        *[(label, label) for label in ('a,"b"\nc', "β", "^a$", "prediction")],
        *[(label, f"'{label}") for label in ("=1+1", "-1+1", "+A1", "@A1", "\t=1", "'=1+1")],
    ],
)
def test_labels_come_back_as_given_unless_they_are_formulas(label, written, folder, capsys):
    (folder / "labels.json").write_bytes(model_bytes(one_term_model(X, ("other", label))))
    (folder / "data.csv").write_text("x,y\n1,1\n")
    run(predict, "labels.json", "data.csv")
    output = capsys.readouterr()
    header, row = records(output.out)
    assert (header[2], row[0]) == (f"p_{label}", written)
    assert ("apostrophe" in output.err) == (written != label)


def test_bad_data_leave_the_output_file_alone(folder):
    (folder / "data.csv").write_text(CLINIC_CSV.replace("age", "ages"))
    (folder / "out.csv").write_text("old")
    with pytest.raises(InputError, match="did you mean 'ages'"):
        run(predict, "run", "data.csv", "--out", "out.csv")
    assert (folder / "out.csv").read_text() == "old"


def test_out_gets_what_stdout_would_through_a_link(folder, capsys):
    (folder / "link.csv").symlink_to("run/predictions.csv")
    run(predict, "run/model.json", "data.csv", "--out", "link.csv")
    run(predict, "run", "data.csv")
    assert (folder / "run/predictions.csv").read_text() == capsys.readouterr().out


@pytest.mark.parametrize(
    ("out", "message"),
    [
        ("data.csv", "would overwrite"),
        ("link.csv", "would overwrite"),
        ("run/../run/model.json", "would overwrite"),
        ("run/checkpoint.h5", "run's own files"),
        ("run/summary.json", "run's own files"),
        ("run", "is a folder"),
        ("nowhere/out.csv", "there is no folder"),
    ],
)
def test_out_destroys_nothing(out, message, folder):
    (folder / "link.csv").symlink_to("data.csv")
    with pytest.raises(InputError, match=message):
        run(predict, "run", "data.csv", "--out", out)
    assert (folder / "data.csv").read_text() == CLINIC_CSV
    assert [path.read_bytes() for path in (folder / "run").iterdir()] == [model_bytes(CLINIC)]


def test_export(folder, capsys):
    run(export, "run")
    assert capsys.readouterr().out == f"{CLINIC}\n"
    run(export, "run", "--format", "python", "--out", "clinic.py")
    assert (folder / "clinic.py").read_text() == CLINIC.export("python") + "\n"


@pytest.mark.parametrize(
    ("out", "format"),
    [("m.c", "c"), ("m.SQL", "sql"), ("m.tex", "latex"), ("m.py", "python"), ("m", "text")],
)
def test_the_suffix_chooses_the_format_unless_one_is_given(out, format, folder):
    run(export, "run", "--out", out)
    assert (folder / out).read_text() == CLINIC.export(format) + "\n"
    run(export, "run", "--out", out, "--format", "sympy")
    assert (folder / out).read_text() == CLINIC.export("sympy") + "\n"


def test_onnx_goes_to_a_file_or_a_pipe_but_not_a_terminal(folder, capsysbinary, monkeypatch):
    run(export, "run", "--format", "onnx")
    assert capsysbinary.readouterr().out == CLINIC.export("onnx")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    with pytest.raises(InputError, match="name a file with --out"):
        run(export, "run", "--format", "onnx")
    assert capsysbinary.readouterr().out == b""
    run(export, "run", "--out", "clinic.onnx")
    assert (folder / "clinic.onnx").read_bytes() == CLINIC.export("onnx")


def test_export_refusals():
    with pytest.raises(InputError, match="did you mean 'python'"):
        run(export, "run", "--format", "pyton")
    with pytest.raises(InputError, match="would overwrite"):
        run(export, "run", "--out", "run/model.json")


def test_a_pipe_is_written_to_not_replaced(folder):
    os.mkfifo(folder / "pipe")
    with os.fdopen(os.open(folder / "pipe", os.O_RDONLY | os.O_NONBLOCK)) as pipe:
        run(export, "run", "--out", "pipe")
        assert pipe.read() == f"{CLINIC}\n"
