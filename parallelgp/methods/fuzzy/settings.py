"""The settings of `fuzzy`."""

from parallelgp import parsers
from parallelgp.config.declaring import CLASSIC, declare

DEFAULTS = CLASSIC
OWN = {
    "rules": declare(10, parsers.whole_number(1, 100), "N", "rules for each class at the start"),
    "prototypes": declare(
        "random",
        parsers.one_of("random", "fkm", "mixed"),
        "random|fkm|mixed",
        "where the first rules are centred; fkm is fuzzy k-means",
    ),
}
