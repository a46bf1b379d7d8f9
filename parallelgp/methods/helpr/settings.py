"""The settings of `helpr`."""

from parallelgp.config.declaring import ARITHMETIC, CLASSIC

USES = ("max_nodes", "primitives")
DEFAULTS = CLASSIC | {"primitives": ARITHMETIC, "population": 50, "migrants": 2}
