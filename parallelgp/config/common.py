"""The settings that belong to no one method."""

from dataclasses import dataclass

from parallelgp import parsers
from parallelgp.config.declaring import declare
from parallelgp.config.methods import DEFAULT_METHOD, METHODS


@dataclass(frozen=True, init=False, repr=False, eq=False)  # only `Settings` needs those methods
class CommonSettings:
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
    class_weight: str | dict[str, float] | None = declare(  # noqa: RUF009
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
    method: str = declare(
        DEFAULT_METHOD, parsers.one_of(*METHODS), "|".join(METHODS), "what is evolved"
    )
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
    )
    primitives: tuple[str, ...] = declare(
        ("add", "abs", "tanh", "mul", "min", "max", "hypot"),
        parsers.primitives,
        "NAMES",
        "the operators that terms are built from: names, or definitions such as f(a,b)=a*abs(b)",
    )
    abstain: bool = declare(
        False,
        parsers.switch,
        "",
        "give no class to a row on which no tree fires",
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
