"""Every export is really run, and gives predict's label on every row."""

import subprocess
import sys

import numpy as np
import pytest

from parallelgp import load_model
from parallelgp.errors import InputError
from parallelgp.model.export import EXPORTS, suffix_of
from tests.commands import mixed_columns, train, write_csv
from tests.model.examples import X, one_term_model
from tests.model.export.cases import CASES, random_case
from tests.model.export.runners import RUNNERS, assert_agrees

FORMAT_OF = {"sqlite": "sql", "duckdb": "sql"}
every_runner = pytest.mark.parametrize("run", RUNNERS.values(), ids=RUNNERS)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    data = write_csv(folder / "data.csv", mixed_columns(600))
    train(data, "--out", folder / "run", "--generations", 20, "--seed", 1)
    return load_model(folder / "run")


def test_every_export_that_predicts_has_a_runner_and_no_two_share_a_suffix():
    run = {FORMAT_OF.get(name, name) for name in RUNNERS}
    assert set(EXPORTS) - run == {"latex", "sexp"}, "add a run_NAME to runners.py"
    suffixes = list(filter(None, map(suffix_of, EXPORTS)))
    assert len(set(suffixes)) == len(suffixes)


@every_runner
@pytest.mark.parametrize("case", CASES)
def test_hard_cases(case, run):
    assert_agrees(run, *CASES[case]())


@every_runner
def test_random_models(run):
    for seed in range(12):
        assert_agrees(run, *random_case(seed))


@every_runner
def test_a_trained_model(run, trained):
    columns = mixed_columns(300, seed=1)
    del columns["label"]
    columns["colour"][::9] = ["unseen"] * len(columns["colour"][::9])
    columns["a"][:3] = [np.inf, -np.inf, 1e300]
    assert len(set(trained.predict(columns))) == 3
    assert_agrees(run, trained, columns)


@pytest.mark.parametrize("runner", ["python", "sympy", "sqlite", "duckdb", "onnx"])
@pytest.mark.parametrize("classes", [(-1, 7, 42), (False, True), ("007", "7"), (0.1, 2.0)], ids=str)
def test_labels_keep_their_type(classes, runner):
    labels, _ = RUNNERS[runner](one_term_model(X, classes), {"x": [-0.5, 1.0]})
    assert repr(labels) == repr(list(classes[:2]))


@pytest.mark.parametrize("format", ["c", "sql", "onnx"])
@pytest.mark.parametrize("label", ["a\0b", "\udc80"], ids=["nul", "surrogate"])
def test_a_string_that_would_be_cut_short_is_refused(label, format):
    with pytest.raises(InputError, match="cannot hold the character"):
        one_term_model(X, ("a", label)).export(format)


def test_only_the_onnx_export_imports_onnx():
    code = (
        "import sys; sys.modules.update(onnx=None, sympy=None, duckdb=None)\n"
        "from parallelgp.model.export import EXPORTS, suffix_of\n"
        "from parallelgp.model.model import Model, Score\n"
        "model = Model(('a',), 'y', ('x',), frozenset(), (), (Score(1.0),))\n"
        "assert '.onnx' in map(suffix_of, EXPORTS)\n"
        "assert all(model.export(name) for name in EXPORTS if name != 'onnx')"
    )
    subprocess.run([sys.executable, "-c", code], check=True, timeout=120)
