"""The settings of `terms`."""

from parallelgp import parsers
from parallelgp.config.declaring import declare

USES = ("max_nodes", "primitives")
OWN = {
    "sample": declare(
        None,
        parsers.sample,
        "N|all",
        "rows that a tree is scored on (default: from the data's shape)",
    ),
    "price": declare(
        None,
        parsers.price,
        "NATS",
        "the log loss that each node must remove (default: from the data's shape)",
    ),
}
