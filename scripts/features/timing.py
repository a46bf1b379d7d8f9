"""Timing one side of a row, and setting two sides beside each other."""

import os
import pickle
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from benchmarking import Row
from processes import cost_of, python_on

from features import Step, options

OWN_CODE, LIBRARY = 2.0, 1 / 1.2  # the targets: twice as fast, or at most 20% added
RANKS = {"python": 1, "command": 1, "mpi": 2}
STEP_SECONDS, COMMAND_SECONDS, MOST_RUNS = 0.2, 0.7, 5  # for repeats, of which the best counts
ONE_CORE = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}

_warmed: set[object] = set()


class Side(NamedTuple):
    seconds: float
    megabytes: float
    facts: Row
    """What a job's step returned, if that was a dict."""


def output(name: str = "run") -> Path:
    """A path that is free whenever a side starts. What is written lasts until the next one does."""
    return options.folder / "output" / name


def command(interface: str, *words: object, then: Sequence[object] = ()) -> Side:
    """A whole `parallelgp` command, and perhaps a second."""
    start = [*python_on(RANKS[interface]), "-m", "parallelgp"]
    commands = [[*start, *each] for each in (words, then) if each]
    if (kind := tuple(word for word in words if isinstance(word, str))) not in _warmed:
        _warmed.add(kind)
        _once(commands)  # it may compile
    return _best(commands)


def job(interface: str, function: Callable[..., Step], *arguments: object) -> Side:
    """For "python", its step alone. Otherwise a whole process, or one for each rank."""
    seconds = STEP_SECONDS * options.scale if interface == "python" else None
    return _in_worker(function, arguments, seconds, RANKS[interface])


def facts_of(function: Callable[..., Step], *arguments: object) -> Side:
    """For a job that times itself, or only prepares a file."""
    return _in_worker(function, arguments, None, 1, _once)


def versus(rows: int, ours: Side, peer: Side, against: str, target: float = OWN_CODE) -> Row:
    """A peer that did more `work` than we did has its time cut in proportion."""
    seconds = peer.seconds
    if "work" in peer.facts:
        seconds *= min(1, ours.facts["work"] / peer.facts["work"])
    row = within(rows, ours, seconds) | {"target": target, "against": against}
    return row | {"peer_mb": round(peer.megabytes)}


def within(rows: int, ours: Side, limit: float) -> Row:
    row = {"rows": rows, "ours": ours.seconds, "peer": limit, "unit": "s", "against": "a limit"}
    return row | {"ratio": limit / ours.seconds, "target": 1.0, "our_mb": round(ours.megabytes)}


def _once(commands: Sequence[Sequence[object]], **environment: str) -> Side:
    shutil.rmtree(output().parent, ignore_errors=True)
    output().parent.mkdir()
    costs = [cost_of(words, **environment) for words in commands]
    seconds = sum(cost.cpu_seconds if options.cpu else cost.seconds for cost in costs)
    return Side(seconds, max(cost.megabytes for cost in costs), {})


def _best(commands: Sequence[Sequence[object]], **environment: str) -> Side:
    runs = [_once(commands, **environment)]
    budget = COMMAND_SECONDS * options.scale
    while len(runs) < MOST_RUNS and sum(run.seconds for run in runs) < budget:
        runs.append(_once(commands, **environment))
    return Side(min(run.seconds for run in runs), max(run.megabytes for run in runs), {})


def _in_worker(
    function: Any, arguments: object, seconds: float | None, ranks: int, run: Any = _best
) -> Side:
    request, reply = options.folder / "request", output("reply")
    request.write_bytes(pickle.dumps((function, arguments, seconds)))
    places = filter(None, [str(Path(__file__).parents[1]), os.environ.get("PYTHONPATH")])
    words = [*python_on(ranks), "-m", "features.worker", request, reply]
    run = run if seconds is None else _once
    side = run([words], PYTHONPATH=os.pathsep.join(places), **ONE_CORE)
    wall, cpu, facts = pickle.loads(reply.read_bytes())
    if seconds is not None:
        side = side._replace(seconds=cpu if options.cpu else wall)
    return side._replace(facts=facts)
