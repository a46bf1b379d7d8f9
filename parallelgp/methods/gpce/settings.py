"""The settings of `gpce`."""

from parallelgp import parsers
from parallelgp.config.declaring import ARITHMETIC, CLASSIC, declare

USES = ("max_nodes", "primitives", "abstain")
DEFAULTS = CLASSIC | {"primitives": ARITHMETIC, "max_nodes": 31}
OWN = {
    "feeding": declare(
        "interleaved",
        parsers.one_of("interleaved", "plain", "balanced"),
        "interleaved|plain|balanced",
        "how a class's rows are weighed against the others",
    ),
    "increment": declare(
        0.25,
        parsers.increment,
        "FRACTION",
        "the share of the rows that each stage adds; 1 is global learning",
    ),
    "class_order": declare(
        (),
        parsers.name_list,
        "LABELS",
        "the order in which classes are fed (default: by falling overlap)",
    ),
    "partition_depth": declare(
        0,
        parsers.whole_number(0, 6),
        "DEPTH",
        "the most cuts on the way to a cell with its own classifier",
    ),
}
