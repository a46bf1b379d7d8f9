import json
from pathlib import Path

import pytest
from hypothesis import given, settings

from parallelgp.errors import InputError
from parallelgp.model import storage
from parallelgp.model.parsing import MAX_DEPTH
from parallelgp.model.storage import load_model, model_bytes
from tests.model.examples import CLINIC, CLINIC_LABELS, CLINIC_ROWS, PROPERTY, models_with_rows

VERSION_1 = Path(__file__).with_name("version_1.json")  # never regenerate it


def refusal(folder, contents):
    (folder / "model.json").write_bytes(contents)
    with pytest.raises(InputError, match=r"model\.json") as caught:
        load_model(folder)
    assert str(caught.value).isprintable()
    assert len(str(caught.value)) < len(str(folder)) + 200
    return str(caught.value)


def edited(**changes):
    return json.dumps(json.loads(VERSION_1.read_bytes()) | changes).encode()


def defining(*changes):
    return edited(primitives=[{"name": "f", "arity": 1, "formula": "a"} | c for c in changes])


def test_a_version_1_file_opens():
    model = load_model(str(VERSION_1))
    assert model == CLINIC
    assert model.predict(CLINIC_ROWS).tolist() == CLINIC_LABELS


def test_the_bytes_are_stable():
    assert model_bytes(CLINIC) == VERSION_1.read_bytes()


@settings(PROPERTY, max_examples=60)
@given(example=models_with_rows())
def test_round_trip(example, tmp_path):
    model, columns = example
    (tmp_path / "model.json").write_bytes(model_bytes(model))
    loaded = load_model(tmp_path)
    assert (loaded, repr(loaded.classes)) == (model, repr(model.classes))
    assert model_bytes(loaded) == model_bytes(model)
    assert loaded.class_scores(columns).tobytes() == model.class_scores(columns).tobytes()


def test_only_the_arithmetic_of_a_stored_formula_is_kept(tmp_path):
    stored = json.loads(defining({"formula": "(a # */ exit(1);\n*2)"}))
    stored["terms"][0] = ["f", stored["terms"][0]]
    (tmp_path / "model.json").write_text(json.dumps(stored))
    model = load_model(tmp_path)
    assert model.terms[0].primitive.formula == "a * 2.0"
    doubled = 2 * CLINIC.term_values(CLINIC_ROWS)[:, 0]
    assert model.term_values(CLINIC_ROWS)[:, 0].tolist() == doubled.tolist()


def test_a_missing_file(tmp_path):
    with pytest.raises(InputError, match=r"model\.json: No such file"):
        load_model(tmp_path)


def test_a_file_cut_short(tmp_path):
    whole = VERSION_1.read_bytes().rstrip()
    for length in range(0, len(whole), 7):
        assert "cut short" in refusal(tmp_path, whole[:length])


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (b"\x89HDF\r\n", "not JSON"),
        (b"[1]", "not a parallelgp model"),
        (b'{"rows": 3}', "not a parallelgp model"),
        (b'{"format": "parallelgp model", "version": 1}', "has no 'target'"),
        (b"[" * 100_000, "nested more than 200"),
        (edited(version=2, novelty=1), "version 2, not 1; upgrade"),
        (edited(version=True), "must be a whole number"),
        (edited(novelty=1), "unknown key 'novelty'"),
        (edited(rule="vote"), "unknown rule 'vote'"),
        (edited(classes=["a", "a", "b"]), "class 'a' is listed twice"),
        (edited(classes=["a", None, "b"]), "a class must be text"),
        (edited(classes=["a", "b"]), "3 scores for 2 classes"),
        (edited(classes=[], scores=[]), "0 scores for 0 classes"),
        (edited(columns=["age", "age"]), "column 'age' is listed twice"),
        (edited(text_columns=[]), "'colour' is used both as text and as numbers"),
        (edited(terms=[["print('hi')", 1]]), "unknown primitive"),
        (defining({"formula": "__import__('os').getpid()"}), "cannot contain"),
        (defining({"formula": "a.real"}), "cannot contain"),
        (defining({"formula": "a + 9**9**9**9"}), "cannot contain"),
        (defining({"formula": f"a + '{'x' * 400}'"}), "cannot contain"),
        (defining({"formula": "a + b"}), "cannot contain 'b'"),
        (defining({"formula": "a + 1e999"}), "at most 1e+38"),
        (defining({"formula": "a\0"}), "not a formula"),
        (defining({"formula": "(" * 240 + "a" + ")" * 240}), "not a formula"),
        (defining({"formula": "-" * 490 + "a"}), "at most 40 deep"),
        (defining({"formula": "a+" * 10**5 + "a"}), "at most 500 characters"),
        (defining({"formula": 1}), "formula must be text"),
        (defining({"name": "f(); g"}), "cannot name a primitive"),
        (defining({"name": "add"}), "already has a meaning"),
        (defining({"arity": 10**300}), "give it 1 to 4"),
        (defining({"code": ""}), "unknown key 'code'"),
        (defining({}, {}), "primitive 'f' is listed twice"),
        (defining(*[{}] * 33), "more than 32 primitives"),
        (edited(terms=[["add", 1]]), "add takes 2 arguments, not 1"),
        (edited(terms=[float("nan")]), "must be a finite number"),
        (edited(terms=[10**400]), "must be a finite number"),
        (edited(terms=[{"number": "age"}]), "unknown kind of leaf"),
        (edited(terms=[{"missing": "age", "center": 1}]), "unknown key 'center'"),
        (edited(terms=[1, 2]), "uses term 2, of 2"),
        (edited(scores=[{"bias": 0, "weights": [[-1, 1]]}] * 3), "uses term -1"),
        (edited(scores=[{"bias": 0, "weights": [[0.0, 1]]}] * 3), "must be a whole number"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_gets_one_line(contents, message, tmp_path):
    assert message in refusal(tmp_path, contents)


def damaged(value):
    """Copies of `value`, each with one part replaced by a value that is valid nowhere."""
    yield from (None, {"": []}, [None], float("inf"))
    if not isinstance(value, dict | list):
        return
    for key in value if isinstance(value, dict) else range(len(value)):
        for part in damaged(value[key]):
            copy = value.copy()
            copy[key] = part
            yield copy


def test_every_part_is_checked(tmp_path):
    copies = list(damaged(json.loads(VERSION_1.read_bytes())))
    assert len(copies) > 200
    for copy in copies:
        assert "cannot load" in refusal(tmp_path, json.dumps(copy).encode())


def test_limits(tmp_path, monkeypatch):
    term = 1.0
    for _ in range(MAX_DEPTH):
        term = ["abs", term]
    assert "nested more than 200" in refusal(tmp_path, edited(terms=[term] * 3))
    monkeypatch.setattr(storage, "MAX_BYTES", 100)
    assert "larger than the limit" in refusal(tmp_path, VERSION_1.read_bytes())
