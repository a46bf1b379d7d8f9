"""Each setting once. The flags, the TOML keys and the reference page all come from here."""

import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from parallelgp import parsers
from parallelgp.errors import InputError, suggestion


def declare(
    default: Any,
    parse: parsers.Parser,
    placeholder: str,
    text: str,
    launch: bool = False,
    only: str = "",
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
    target: str | None = declare(
        None,
        parsers.column,
        "NAME|POSITION",
        "the label column, counted from 1 (default: the last)",
    )
    labels: str | None = declare(
        None,
        parsers.file,
        "FILE",
        "if DATA is a GeoTIFF scene: a raster of classes on the same grid",
    )
    test: float | str = declare(
        0.25,
        parsers.held_out,
        "FILE|FRACTION",
        "rows held out for the score, by class and --group; 0 for none",
    )
    ignore: tuple[str, ...] = declare(
        (), parsers.name_list, "NAMES", "columns not to learn from, by name or position"
    )
    keep: tuple[str, ...] = declare(
        (),
        parsers.name_list,
        "NAMES",
        "columns to use although they look like ids, free text or the labels",
    )
    class_weight: str | dict[str, float] | None = declare(
        None,
        parsers.class_weights,
        "balanced|LABEL=W,...",
        "how much each class's rows count (default: all alike)",
    )
    sample_weight: str | None = declare(
        None, parsers.column, "NAME|POSITION", "a column that says how much each row counts"
    )
    group: str | None = declare(
        None,
        parsers.column,
        "NAME|POSITION",
        "a column, such as the patient, whose rows stay together",
    )
    method: str = declare("terms", parsers.one_of(*METHODS), "|".join(METHODS), "what is evolved")
    seed: int = declare(
        0, parsers.whole_number(0, 2**63 - 1), "N", "decides the split and the search"
    )
    islands: int | None = declare(
        None, parsers.whole_number(1, 2**16), "N", "subpopulations (default: one per rank)"
    )
    population: int = declare(200, parsers.whole_number(8, 10**6), "N", "individuals per island")
    topology: str = declare(
        "ring", parsers.one_of("ring", "grid"), "ring|grid", "how islands are joined"
    )
    migration_interval: int = declare(
        2, parsers.whole_number(1, 10**9), "N", "generations from one migration to the next"
    )
    migrants: int = declare(
        4,
        parsers.whole_number(0, 10**6),
        "N",
        "elites that an island sends to the next; 0 turns migration off",
    )
    generations: int | None = declare(
        None,
        parsers.whole_number(1, 10**9),
        "N",
        "run exactly N (default: until the method converges)",
    )
    sample: int | str | None = declare(
        None,
        parsers.sample,
        "N|all",
        "rows that a tree is scored on (default: from the data's shape)",
        only="terms",
    )
    max_size: int | None = declare(
        None,
        parsers.whole_number(1, 10**9),
        "N",
        "the largest size that the model may have (default: no limit)",
    )
    max_nodes: int = declare(
        15,
        parsers.whole_number(1, 150),
        "N",
        "the most nodes in one tree",
        only="terms gpce multitree helpr",
    )
    primitives: tuple[str, ...] = declare(
        ("add", "abs", "tanh", "mul", "min", "max", "hypot"),
        parsers.primitives,
        "NAMES",
        "the operators that terms are built from: names, or definitions such as f(a,b)=a*abs(b)",
        only="terms gpce multitree helpr",
    )
    price: float | None = declare(
        None,
        parsers.price,
        "NATS",
        "the log loss that each node must remove (default: from the data's shape)",
        only="terms",
    )
    abstain: bool = declare(
        False,
        parsers.switch,
        "",
        "give no class to a row on which no tree fires",
        only="gpce multitree",
    )
    feeding: str = declare(
        "interleaved",
        parsers.one_of("interleaved", "plain", "balanced"),
        "interleaved|plain|balanced",
        "how a class's rows are weighed against the others",
        only="gpce",
    )
    increment: float = declare(
        0.25,
        parsers.increment,
        "FRACTION",
        "the share of the rows that each stage adds; 1 is global learning",
        only="gpce",
    )
    class_order: tuple[str, ...] = declare(
        (),
        parsers.name_list,
        "LABELS",
        "the order in which classes are fed (default: by falling overlap)",
        only="gpce",
    )
    partition_depth: int = declare(
        0,
        parsers.whole_number(0, 6),
        "DEPTH",
        "the most cuts on the way to a cell with its own classifier",
        only="gpce",
    )
    select_features: bool = declare(
        False, parsers.switch, "", "select columns while the trees evolve", only="multitree"
    )
    rules: int = declare(
        10, parsers.whole_number(1, 100), "N", "rules for each class at the start", only="fuzzy"
    )
    prototypes: str = declare(
        "random",
        parsers.one_of("random", "fkm", "mixed"),
        "random|fkm|mixed",
        "where the first rules are centred; fkm is fuzzy k-means",
        only="fuzzy",
    )
    shards: int | None = declare(
        None,
        parsers.whole_number(1, 2**20),
        "N",
        "ranks in each group that splits the rows (default: from the data's size and the nodes)",
        launch=True,
    )
    threads: int = declare(
        1, parsers.whole_number(1, 2**10), "N", "cores that each rank uses", launch=True
    )
    time_limit: float | None = declare(
        None,
        parsers.amount,
        "SECONDS",
        "stop after this long, with the best model so far",
        launch=True,
    )
    stop_after: int | None = declare(
        None,
        parsers.whole_number(0, 10**9),
        "N",
        "stop at generation N, as a time limit would",
        launch=True,
    )
    checkpoint_every: float | None = declare(
        None,
        parsers.amount,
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


def parse_settings(
    given: Mapping[str, Any],
    spell: Callable[[str], str] = flag,
    declared: Mapping[str, Any] = SETTINGS,
) -> dict[str, Any]:
    """Checked values for the settings that were given; None means not given."""
    parsed = {}
    for name, value in given.items():
        if name not in declared:
            raise InputError(f"there is no setting {name!r}; {suggestion(name, declared)}")
        try:
            if value is not None:
                parsed[name] = declared[name].metadata["parse"](value)
        except ValueError as error:
            raise InputError(f"{spell(name)} must be {error}, not {value!r}") from None
    return parsed


def read_config(path: Path, declared: Mapping[str, Any] = SETTINGS) -> dict[str, Any]:
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"cannot read {path}: {getattr(error, 'strerror', error)}") from None
    given = {key.replace("-", "_"): value for key, value in table.items()}
    return parse_settings(given, lambda name: f"{name} in {path}", declared)
