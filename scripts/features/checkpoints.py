"""What saving often, and stopping halfway, add to a run of a few seconds."""

from functools import cache

from benchmarking import Row

from features import SIZES, cases, scaled
from features.inputs import SHAPES, table
from features.timing import LIBRARY, Side, command, output, versus

GENERATIONS = {"small": 600, "large": 150}
SECONDS_APART, NEVER = 0.5, 10**6  # the default is twenty times as far apart


def run(interface: str, size: str, *flags: object, resume: bool = False) -> Side:
    words = "train", table(*SHAPES[size]).path, "--out", output(), "--resume"
    words += ("--generations", scaled(GENERATIONS[size], 12), "--checkpoint-every")
    return command(interface, *words, *flags, then=(*words, NEVER) if resume else ())


@cache
def unbroken(interface: str, size: str) -> Side:
    return run(interface, size, NEVER)


@cases("checkpoint", ["command", "mpi"], SIZES)
def saving(interface: str, size: str) -> Row:
    sides = run(interface, size, SECONDS_APART), unbroken(interface, size)
    against = "baseline: our run, saving only at its start and end"
    return versus(table(*SHAPES[size]).rows, *sides, against, LIBRARY)


@cases("resume", ["command", "mpi"], SIZES)
def resuming(interface: str, size: str) -> Row:
    half = scaled(GENERATIONS[size], 12) // 2
    ours = run(interface, size, NEVER, "--stop-after", half, resume=True)
    whole, start = unbroken(interface, size), run(interface, size, NEVER, "--stop-after", 0)
    peer = whole._replace(seconds=whole.seconds + start.seconds)
    against = "baseline: our unbroken run, and one more start"
    return versus(table(*SHAPES[size]).rows, ours, peer, against, LIBRARY)
