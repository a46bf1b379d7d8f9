"""Show how a run stands, or sum up several that differ by seed. It only reads their files."""

import argparse
import os
import shlex
from pathlib import Path

from parallelgp.cli.comparison import print_comparison
from parallelgp.cli.wording import counted, print_table
from parallelgp.errors import DONE
from parallelgp.training.standing import Standing, read_standing


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "runs", metavar="RUN", type=Path, nargs="+", help="a run's folder, or a job array's"
    )


def run(arguments: argparse.Namespace) -> int:
    folders = [each for given in arguments.runs for each in _runs_in(given)]
    distinct = {os.path.realpath(folder): folder for folder in folders}
    standings = [read_standing(folder) for folder in distinct.values()]
    if len(standings) > 1:
        print_comparison(standings)
        return DONE
    (standing,) = standings
    print(f"{standing.folder}: {_headline(standing)}")
    if standing.summary:
        _print_progress(standing)
        _print_time_split(standing)
        _print_model(standing)
    return DONE


def _runs_in(folder: Path) -> list[Path]:
    seeds = folder.glob("seed-*/") if os.path.isdir(folder) else ()  # noqa: PTH112 (never raises)
    return sorted(seeds, key=lambda path: (len(path.name), path.name)) or [folder]


def _headline(standing: Standing) -> str:
    if standing.state == "finished":
        return standing.state
    if standing.holder:
        return f"{standing.state}, as {standing.holder}"
    cause = f"({standing.summary['ending']})" if standing.state == "stopped" else "or failed"
    return (
        f"{standing.state} {cause}; go on with --resume --out {shlex.quote(str(standing.folder))}"
    )


def _print_progress(standing: Standing) -> None:
    summary = standing.summary
    planned, saved = summary["settings"].get("generations"), summary["generations"]
    goal = f" of {planned:,} ({standing.generation / planned:.0%})" if planned else ""
    behind = f"; the figures below are from generation {saved:,}" * (saved < standing.generation)
    print(f"Progress: generation {standing.generation:,}{goal}{behind}")
    if saved and (seconds := summary["search_seconds"]):
        print(
            f"Rate: {saved / seconds:,.2f} generations/s and"
            f" {summary['evaluations'] / seconds:,.0f} trees/s, over {seconds:,.1f} s of search"
        )


def _print_time_split(standing: Standing) -> None:
    phases = standing.seconds_by_phase()
    totals = [sum(column) for column in zip(*phases.values(), strict=True)]
    if not sum(totals):
        return
    print(f"Time in the last launch, as a mean over {counted(standing.summary['ranks'], 'rank')}:")
    print_table(
        ["", "computing", "communicating", "waiting"],
        *([name.replace("_", " "), *(f"{s:,.2f} s" for s in row)] for name, row in phases.items()),
        ["share", *(f"{seconds / sum(totals):.1%}" for seconds in totals)],
    )


def _print_model(standing: Standing) -> None:
    from parallelgp.model.storage import load_model

    summary, facts = standing.summary, [f"size {standing.summary['size']}"]
    if (loss := summary.get("training_log_loss")) is not None:
        facts.append(f"training log loss {loss:.4f}")
    if (accuracy := summary.get("test_accuracy")) is not None:
        majority = summary["test_majority_rate"]
        facts.append(f"held-out accuracy {accuracy:.2%} (majority class: {majority:.2%})")
    kind = "training" if accuracy is None else "test"
    if rate := summary.get(f"{kind}_abstention_rate"):
        facts.append(f"abstains on {rate:.2%} of {kind} rows")
    print(f"Best model{' so far' * (standing.state != 'finished')}: {', '.join(facts)}")
    print(f"\n{load_model(standing.folder)}")
