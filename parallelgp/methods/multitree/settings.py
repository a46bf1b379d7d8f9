"""The settings of `multitree`."""

from parallelgp import parsers
from parallelgp.config.declaring import ARITHMETIC, CLASSIC, declare

USES = ("max_nodes", "primitives", "abstain")
DEFAULTS = CLASSIC | {"primitives": ARITHMETIC, "max_nodes": 63}
OWN = {
    "select_features": declare(False, parsers.switch, "", "select columns while the trees evolve"),
}
