import subprocess
import sys

import pytest

from parallelgp import GPClassifier
from parallelgp.config import (
    METHODS,
    SETTINGS,
    Settings,
    as_typed,
    flag,
    parse_settings,
    read_config,
    settings_for,
)
from parallelgp.config.common import CommonSettings
from parallelgp.config.methods import OWN_SETTINGS
from parallelgp.errors import InputError


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        ("seed", "12", 12),
        ("test", "0.1", 0.1),
        ("sample", "all", "all"),
        ("keep", "a, b c,", ("a", "b c")),
        ("primitives", "add, f(a,b)=min(a,b)*2,abs", ("add", "f(a,b)=min(a,b)*2", "abs")),
        ("class_weight", "a=b=2, c=0.5", {"a=b": 2.0, "c": 0.5}),
    ],
)
def test_text_and_values_mean_the_same(name, text, value):
    for given in text, value, as_typed(value):
        assert parse_settings({name: given}) == {name: value}


@pytest.mark.parametrize("name", SETTINGS)
def test_values_of_the_wrong_kind_are_refused_by_name(name):
    for value in 1 if SETTINGS[name].default is False else True, [1], {"a": []}, -1.5:
        with pytest.raises(InputError, match=f"^{flag(name)} must be"):
            parse_settings({name: value})


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("iland = 2", "did you mean 'islands'"),
        ("primitives = []", "at least one"),
        (f"price = {10**400}", "price in .* must be a number"),
    ],
    ids=["name", "empty", "huge"],
)
def test_mistakes_in_a_file_are_named(text, complaint, tmp_path):
    (tmp_path / "run.toml").write_text(text)
    with pytest.raises(InputError, match=complaint):
        read_config(tmp_path / "run.toml")


@pytest.mark.parametrize("method", METHODS)
def test_each_method_has_valid_defaults(method):
    settings = settings_for({"method": method})
    assert Settings(**parse_settings(settings.deciding())) == settings


def test_a_method_s_own_setting_has_a_name_of_its_own_and_is_a_parameter_of_the_estimators():
    names = [name for name, _ in OWN_SETTINGS]
    assert len(set(names) - set(CommonSettings.__annotations__)) == len(names)
    assert set(names) - set(GPClassifier().get_params()) == set(), "add it to GPEstimator.__init__"


def test_finding_the_methods_and_exports_loads_nothing_slow():
    code = (
        "import sys, parallelgp.config, parallelgp.model.export\n"
        "assert 'numpy' not in sys.modules\n"
        "import parallelgp.data.formats\n"
        "assert not {'polars', 'h5py', 'pandas', 'scipy', 'pyarrow'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True, timeout=120)


def test_a_method_has_its_own_defaults_and_settings():
    settings = settings_for({"method": "gpce", "migrants": 1, "partition_depth": 2})
    assert (settings.population, settings.migrants, settings.partition_depth) == (500, 1, 2)
    assert settings_for({"method": "gpce", "population": 60}).migrants == 3
    assert settings_for(parse_settings(settings.deciding())) == settings
    with pytest.raises(InputError, match=r"^--partition-depth is for gpce, not terms$"):
        settings_for({"partition_depth": 2})
