"""Each setting once. The flags, the TOML keys and the reference page all come from here."""

import math
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from itertools import accumulate, pairwise
from numbers import Integral, Real
from pathlib import Path
from typing import Any

from parallelgp.errors import InputError, suggestion

Parser = Callable[[Any], Any]  # takes text or a value; a ValueError says what was expected


def whole_number(low: int, high: int) -> Parser:
    def parse(value: Any) -> int:
        if isinstance(value, str) and value.strip().isdecimal():
            value = int(value)
        if (
            isinstance(value, bool)
            or not isinstance(value, Integral)
            or not low <= int(value) <= high
        ):
            raise ValueError(f"a whole number from {low:,} to {high:,}")
        return int(value)

    return parse


def _as_number(value: Any) -> float | None:
    if isinstance(value, bool) or not isinstance(value, Real | str):
        return None
    try:
        return float(value)
    except (ValueError, OverflowError):
        return None


def _amount(value: Any) -> float:
    number = _as_number(value)
    if number is None or not 0 <= number < math.inf:
        raise ValueError("a number, 0 or more")
    return number


def _one_of(*choices: str) -> Parser:
    def parse(value: Any) -> str:
        if value not in choices:
            raise ValueError(" or ".join(choices))
        return str(value)

    return parse


def _names(value: Any) -> tuple[str, ...]:
    names = value.split(",") if isinstance(value, str) else value
    if not isinstance(names, list | tuple) or not all(isinstance(name, str) for name in names):
        raise ValueError("names, separated by commas")
    return tuple(filter(None, map(str.strip, names)))


def _primitives(value: Any) -> tuple[str, ...]:
    """Names and definitions, all as text. A comma inside parentheses separates nothing."""
    if isinstance(value, str):
        depths = accumulate((letter == "(") - (letter == ")") for letter in value)
        cuts = [at for at, depth in enumerate(depths) if value[at] == "," and depth <= 0]
        value = [value[start + 1 : end] for start, end in pairwise([-1, *cuts, len(value)])]
    elif isinstance(value, list | tuple):
        value = [getattr(each, "spelling", each) for each in value]
        if any(map(callable, value)):
            raise ValueError("a list in which each function has been through make_primitive")
    if not (names := _names(value)):
        raise ValueError("at least one name")
    return names


def _column(value: Any) -> str:
    if isinstance(value, bool) or not isinstance(value, str | Integral):
        raise ValueError("a column's name or position")
    return str(value)


def _sample(value: Any) -> int | str:
    try:
        return "all" if value == "all" else whole_number(16, 2**30)(value)
    except ValueError as error:
        raise ValueError(f"'all' or {error}") from None


def _file(value: Any) -> str:
    if not isinstance(value, str | Path) or not value:
        raise ValueError("a file")
    return str(Path(value).absolute())


def _test(value: Any) -> float | str:
    number = _as_number(value)
    if number is None and isinstance(value, str | Path):
        return str(Path(value).absolute())
    if number is None or not 0 <= number < 1:
        raise ValueError("a file, or a fraction from 0 to below 1")
    return number


def _class_weight(value: Any) -> str | dict[str, float]:
    if isinstance(value, str) and value == "balanced":
        return value
    try:
        if isinstance(value, str):
            pairs = (pair.rsplit("=", 1) for pair in value.split(","))
            value = {label.strip(): weight for label, weight in pairs}
        return {str(label): _amount(weight) for label, weight in value.items()}
    except (ValueError, AttributeError):
        raise ValueError("'balanced', or labels with weights of 0 or more, as in a=1,b=5") from None


def _price(value: Any) -> float:
    if _amount(value) > 1e9:
        raise ValueError("a number from 0 to 1e9")
    return _amount(value)


def _increment(value: Any) -> float:
    number = _as_number(value)
    if number is None or not 0.01 <= number <= 1:
        raise ValueError("a fraction from 0.01 to 1")
    return number


def _switch(value: Any) -> bool:
    if not isinstance(value, bool):
        raise ValueError("true or false")
    return value


def _setting(
    default: Any, parse: Parser, placeholder: str, text: str, launch: bool = False, only: str = ""
) -> Any:
    """A `launch` setting cannot change the model at any generation, and lasts for one launch.

    `only` names the methods that have the setting, if not all do. A switch has no placeholder.
    """
    details = {"parse": parse, "placeholder": placeholder, "help": text, "launch": launch}
    return field(default=default, metadata=details | {"only": only.split()})


_CLASSIC = {"population": 500, "migration_interval": 5, "migrants": 25}
_ARITHMETIC = ("add", "sub", "mul", "div")
# Each method, with the defaults that differ from those below.
METHODS: dict[str, dict[str, Any]] = {
    "terms": {},
    "gpce": _CLASSIC | {"primitives": _ARITHMETIC, "max_nodes": 31},
    "multitree": _CLASSIC | {"primitives": _ARITHMETIC, "max_nodes": 63},
    "fuzzy": _CLASSIC,
    "helpr": _CLASSIC | {"primitives": _ARITHMETIC, "population": 50, "migrants": 2},
}


@dataclass(frozen=True)
class Settings:
    target: str | None = _setting(
        None, _column, "NAME|POSITION", "the label column, counted from 1 (default: the last)"
    )
    labels: str | None = _setting(
        None, _file, "FILE", "if DATA is a GeoTIFF scene: a raster of classes on the same grid"
    )
    test: float | str = _setting(
        0.25,
        _test,
        "FILE|FRACTION",
        "rows held out for the score, by class and --group; 0 for none",
    )
    ignore: tuple[str, ...] = _setting(
        (), _names, "NAMES", "columns not to learn from, by name or position"
    )
    keep: tuple[str, ...] = _setting(
        (), _names, "NAMES", "columns to use although they look like ids, free text or the labels"
    )
    class_weight: str | dict[str, float] | None = _setting(
        None,
        _class_weight,
        "balanced|LABEL=W,...",
        "how much each class's rows count (default: all alike)",
    )
    sample_weight: str | None = _setting(
        None, _column, "NAME|POSITION", "a column that says how much each row counts"
    )
    group: str | None = _setting(
        None, _column, "NAME|POSITION", "a column, such as the patient, whose rows stay together"
    )
    method: str = _setting("terms", _one_of(*METHODS), "|".join(METHODS), "what is evolved")
    seed: int = _setting(0, whole_number(0, 2**63 - 1), "N", "decides the split and the search")
    islands: int | None = _setting(
        None, whole_number(1, 2**16), "N", "subpopulations (default: one per rank)"
    )
    population: int = _setting(200, whole_number(8, 10**6), "N", "individuals per island")
    topology: str = _setting("ring", _one_of("ring", "grid"), "ring|grid", "how islands are joined")
    migration_interval: int = _setting(
        2, whole_number(1, 10**9), "N", "generations from one migration to the next"
    )
    migrants: int = _setting(
        4,
        whole_number(0, 10**6),
        "N",
        "elites that an island sends to the next; 0 turns migration off",
    )
    generations: int | None = _setting(
        None, whole_number(1, 10**9), "N", "run exactly N (default: until the method converges)"
    )
    sample: int | str | None = _setting(
        None,
        _sample,
        "N|all",
        "rows that a tree is scored on (default: from the data's shape)",
        only="terms",
    )
    max_size: int | None = _setting(
        None,
        whole_number(1, 10**9),
        "N",
        "the largest size that the model may have (default: no limit)",
    )
    max_nodes: int = _setting(
        15,
        whole_number(1, 150),
        "N",
        "the most nodes in one tree",
        only="terms gpce multitree helpr",
    )
    primitives: tuple[str, ...] = _setting(
        ("add", "abs", "tanh", "mul", "min", "max", "hypot"),
        _primitives,
        "NAMES",
        "the operators that terms are built from: names, or definitions such as f(a,b)=a*abs(b)",
        only="terms gpce multitree helpr",
    )
    price: float | None = _setting(
        None,
        _price,
        "NATS",
        "the log loss that each node must remove (default: from the data's shape)",
        only="terms",
    )
    abstain: bool = _setting(
        False, _switch, "", "give no class to a row on which no tree fires", only="gpce multitree"
    )
    feeding: str = _setting(
        "interleaved",
        _one_of("interleaved", "plain", "balanced"),
        "interleaved|plain|balanced",
        "how a class's rows are weighed against the others",
        only="gpce",
    )
    increment: float = _setting(
        0.25,
        _increment,
        "FRACTION",
        "the share of the rows that each stage adds; 1 is global learning",
        only="gpce",
    )
    class_order: tuple[str, ...] = _setting(
        (),
        _names,
        "LABELS",
        "the order in which classes are fed (default: by falling overlap)",
        only="gpce",
    )
    partition_depth: int = _setting(
        0,
        whole_number(0, 6),
        "DEPTH",
        "the most cuts on the way to a cell with its own classifier",
        only="gpce",
    )
    select_features: bool = _setting(
        False, _switch, "", "select columns while the trees evolve", only="multitree"
    )
    rules: int = _setting(
        10, whole_number(1, 100), "N", "rules for each class at the start", only="fuzzy"
    )
    prototypes: str = _setting(
        "random",
        _one_of("random", "fkm", "mixed"),
        "random|fkm|mixed",
        "where the first rules are centred; fkm is fuzzy k-means",
        only="fuzzy",
    )
    shards: int | None = _setting(
        None,
        whole_number(1, 2**20),
        "N",
        "ranks in each group that splits the rows (default: from the data's size and the nodes)",
        launch=True,
    )
    threads: int = _setting(
        1, whole_number(1, 2**10), "N", "cores that each rank uses", launch=True
    )
    time_limit: float | None = _setting(
        None, _amount, "SECONDS", "stop after this long, with the best model so far", launch=True
    )
    stop_after: int | None = _setting(
        None,
        whole_number(0, 10**9),
        "N",
        "stop at generation N, as a time limit would",
        launch=True,
    )
    checkpoint_every: float | None = _setting(
        None,
        _amount,
        "SECONDS",
        "time between checkpoints (default: 10, or more if they would cost over 1% of the run)",
        launch=True,
    )

    def deciding(self) -> dict[str, Any]:
        """The settings that decide the model, which a checkpoint stores."""
        return {name: getattr(self, name) for name in SETTINGS if not is_launch_setting(name)}


SETTINGS = {setting.name: setting for setting in fields(Settings)}


def settings_for(given: Mapping[str, Any], spell: Callable[[str], str] | None = None) -> Settings:
    """Parsed settings on top of their method's defaults."""
    method = given.get("method", Settings.method)
    defaults = Settings(**METHODS[method])
    for name, value in given.items():
        only = SETTINGS[name].metadata["only"]
        if only and method not in only and value != getattr(defaults, name):
            raise InputError(f"{(spell or flag)(name)} is for {' and '.join(only)}, not {method}")
    if "migrants" in METHODS[method]:  # they keep their share of a population that is given
        migrants = defaults.migrants * given.get("population", defaults.population)
        defaults = replace(defaults, migrants=max(1, migrants // defaults.population))
    return replace(defaults, **given)


def is_launch_setting(name: str) -> bool:
    return bool(SETTINGS[name].metadata["launch"])


def flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def as_typed(value: Any) -> str:
    """A setting's value, as it is written after its flag."""
    if isinstance(value, dict):
        return ",".join(f"{label}={weight!r}".removesuffix(".0") for label, weight in value.items())
    return ",".join(value) if isinstance(value, tuple) else str(value)


def describe(name: str) -> str:
    """A setting's help, with its default."""
    text, default = SETTINGS[name].metadata["help"], SETTINGS[name].default
    if only := SETTINGS[name].metadata["only"]:
        text = f"{', '.join(only)}: {text}"
    if default in (None, ()) or default is False:
        return str(text)
    others: dict[str, list[str]] = {}
    for method, defaults in METHODS.items():
        if name in defaults:
            others.setdefault(as_typed(defaults[name]), []).append(method)
    exceptions = "".join(f"; {value} for {', '.join(methods)}" for value, methods in others.items())
    return f"{text} (default: {as_typed(default)}{exceptions})"


def parse_settings(given: Mapping[str, Any], spell: Callable[[str], str] = flag) -> dict[str, Any]:
    """Checked values for the settings that were given; None means not given."""
    parsed = {}
    for name, value in given.items():
        if name not in SETTINGS:
            raise InputError(f"there is no setting {name!r}; {suggestion(name, SETTINGS)}")
        try:
            if value is not None:
                parsed[name] = SETTINGS[name].metadata["parse"](value)
        except ValueError as error:
            raise InputError(f"{spell(name)} must be {error}, not {value!r}") from None
    return parsed


def read_config(path: Path) -> dict[str, Any]:
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"cannot read {path}: {getattr(error, 'strerror', error)}") from None
    given = {key.replace("-", "_"): value for key, value in table.items()}
    return parse_settings(given, spell=lambda name: f"{name} in {path}")
