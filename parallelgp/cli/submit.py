"""Send a training run to SLURM. It resumes and requeues itself until it is finished."""

import argparse
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from parallelgp.cli import train
from parallelgp.config import SETTINGS, flag
from parallelgp.errors import DONE, InputError

BATCH_SCRIPT = Path(__file__).with_name("train.sbatch").resolve()  # a link to slurm/ in a checkout
SHORTEST_WARNING, LONGEST_WARNING = 30, 600  # seconds before the end; otherwise a tenth of the time


def add_arguments(parser: argparse.ArgumentParser) -> None:
    job = parser.add_argument_group("the job")
    job.add_argument("--nodes", metavar="N", type=_count, help="(default: as few as fit)")
    job.add_argument("--tasks", metavar="N", type=_count, help="ranks in all (default: one a node)")
    job.add_argument("--time", metavar="TIME", help="of each turn: MINUTES, H:M:S or DAYS-H:M:S")
    job.add_argument("--partition", metavar="NAME", help="(default: the site's)")
    job.add_argument("--name", help="of the job; --out is runs/NAME-JOBID by default")
    job.add_argument("--seeds", metavar="N", type=_count, help="a job array over seeds 0 to N - 1")
    job.add_argument("--dry-run", action="store_true", help="print the command; submit nothing")
    train.add_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    command = ["sbatch", *_job_options(arguments), str(BATCH_SCRIPT), *_run_arguments(arguments)]
    # The script runs the `python` on PATH, which must be the one that has this package.
    own, path = Path(sys.executable).parent, os.environ.get("PATH", os.defpath)
    is_on_path = shutil.which("python") == str(own / "python")
    if arguments.dry_run:
        print(
            ("" if is_on_path else f'PATH={shlex.quote(str(own))}:"$PATH" ') + shlex.join(command)
        )
        return DONE
    if not shutil.which("sbatch"):
        raise InputError("there is no sbatch on PATH: submit from a login node, or use --dry-run")
    environment = os.environ | ({} if is_on_path else {"PATH": f"{own}{os.pathsep}{path}"})
    result = subprocess.run(command, env=environment, stderr=subprocess.PIPE, text=True)
    if result.returncode:
        raise InputError(f"the job was not accepted: {result.stderr.strip()}")
    sys.stderr.write(result.stderr)
    return DONE


def _job_options(arguments: argparse.Namespace) -> list[str]:
    """A mistake is refused now, and not after hours in the queue."""
    given, nodes = train.given_settings(arguments), arguments.nodes or 1
    tasks = arguments.tasks or nodes
    if tasks < nodes:
        raise InputError(f"--tasks {tasks} would leave some of the {nodes} nodes empty")
    if tasks % (given.get("shards") or 1):
        raise InputError(f"--shards {given['shards']} does not divide --tasks {tasks}")
    if arguments.seeds and "seed" in given:
        raise InputError("--seeds gives each run its own seed; leave out --seed")
    for file in arguments.data, given.get("test"), given.get("labels"):
        if isinstance(file, str | Path) and not os.path.lexists(file):
            raise InputError(f"{file} does not exist")
    options = {
        "nodes": arguments.nodes,
        "ntasks": tasks,
        "cpus-per-task": given.get("threads"),
        "time": arguments.time,
        "signal": None if arguments.time is None else f"USR1@{_warning(arguments.time)}",
        "partition": arguments.partition,
        "job-name": arguments.name,
        "array": arguments.seeds and f"0-{arguments.seeds - 1}",
    }
    return [f"--{name}={value}" for name, value in options.items() if value]


def _run_arguments(arguments: argparse.Namespace) -> list[str]:
    """Written so that no value can be taken for an option."""
    values = {name: getattr(arguments, name) for name in ("out", "config", *SETTINGS)}
    data = [str(arguments.data.absolute())] if arguments.data else []
    given = {flag(name): value for name, value in values.items() if value is not None}
    return data + [name if value is True else f"{name}={value}" for name, value in given.items()]


def _warning(time: str) -> int:
    """The seconds before its end at which a job of this length is told to stop."""
    if not (match := re.fullmatch(r"(?:(\d{1,6})-)?(\d{1,9}(?::\d{1,9}){0,2})", time, re.ASCII)):
        raise InputError(f"--time must be MINUTES, H:M:S or DAYS-H:M:S, not {time!r}")
    days, parts = match[1], [int(part) for part in match[2].split(":")]
    units = (3600, 60, 1) if days or len(parts) == 3 else (60, 1)
    seconds = 86400 * int(days or 0) + sum(map(int.__mul__, parts, units))
    return min(max(seconds // 10, SHORTEST_WARNING), LONGEST_WARNING)


def _count(word: str) -> int:
    if not word.isdecimal() or int(word) < 1:
        raise argparse.ArgumentTypeError(f"must be a whole number, 1 or more, not {word!r}")
    return int(word)
