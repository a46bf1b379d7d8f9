"""Find a few rows that stand for the rest: leaders, under genetically searched thresholds."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from parallelgp.cli.destination import deliver
from parallelgp.cli.searching import add_search_arguments, run_search_command
from parallelgp.cli.wording import counted, print_table, shown
from parallelgp.errors import InputError
from parallelgp.files import PROTOTYPES_FILE
from parallelgp.selection.options import PROTOTYPES

if TYPE_CHECKING:
    from parallelgp.engine.method import Arrays
    from parallelgp.engine.search import State
    from parallelgp.selection.job import SearchJob

METHODS = ("leaders", "medoids", "k-means", "farthest-first", "random")
LISTED_CLASSES = 30


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--reduced", metavar="FILE.csv", type=Path, help="write the chosen rows, with every column"
    )
    parser.add_argument(
        "--pick",
        metavar="|".join(METHODS),
        choices=METHODS,
        help="whose rows --reduced writes (default: leaders)",
    )
    add_search_arguments(parser, PROTOTYPES)


def run(arguments: argparse.Namespace) -> int:
    if arguments.pick and not arguments.reduced:
        raise InputError("--pick says whose rows to write; give --reduced too")
    return run_search_command(arguments, PROTOTYPES, lambda job: _Task(job, arguments))


class _Task:
    def __init__(self, job: SearchJob, arguments: argparse.Namespace) -> None:
        self._job, self._reduced, self._pick = job, arguments.reduced, arguments.pick or METHODS[0]
        with job.dataset.problem.layout.node.root_compiles():
            from parallelgp.selection.prototypes import Prototypes
        self._prototypes = Prototypes(job)
        self.method = self._prototypes.method

    def status(self, shared: Arrays) -> str:
        share, accuracy = self._prototypes.standing(shared["best"])
        return f"{share:.1%} of the rows, {accuracy:.1%} right in the search"

    def finish(self, state: State | None) -> None:
        if state is None:
            return
        job, result = self._job, self._prototypes.result(state)
        job.write_result(result)
        if self._reduced:
            from parallelgp.cli.chosen_rows import rows_csv

            assert job.examples
            schema, rows = job.dataset.description.schema, result["chosen"][self._pick]
            numeric = set(schema.columns) - schema.text_columns
            deliver(self._reduced, rows_csv(job.examples.source, rows, numeric))
        _print_result(result)
        if self._reduced:
            print(f"Chosen rows ({self._pick}): {self._reduced}")
        print(f"Result: {job.folder / PROTOTYPES_FILE}", flush=True)


def _print_result(result: dict[str, Any]) -> None:
    print(
        f"\nKept {result['kept']:,} of {counted(result['training_rows'], 'training row')}"
        f" ({result['share']:.1%}), after {counted(result['generations'], 'generation')}."
    )
    assessment, classes = result["assessment"], result["classes"]
    lines = [["class", "rows", "kept", "threshold"]] + [
        [shown(c["label"]), f"{c['training_rows']:,}", f"{c['kept']:,}", f"{c['threshold']:.3g}"]
        for c in classes
    ]
    if assessment:
        recalls = assessment["methods"]["leaders"]["recalls"]
        cells = ["test recall", *("-" if each is None else f"{each:.1%}" for each in recalls)]
        lines = [[*line, cell] for line, cell in zip(lines, cells, strict=True)]
    print_table(*lines[: LISTED_CLASSES + 1])
    if len(classes) > LISTED_CLASSES:
        print(f"  and {len(classes) - LISTED_CLASSES:,} more")
    if not assessment:
        print("\nNo rows were held out, so there is no score.")
        return
    print(
        f"\nNearest neighbour on {counted(result['test_rows'], 'held-out row')}, in percent with"
        f" 95% intervals (the majority class gets {100 * assessment['majority_rate']:.1f}):"
    )
    lines = [["", "rows", "accuracy", "against all rows", "balanced"]]
    for position, (name, scores) in enumerate(assessment["methods"].items()):
        change = _interval(scores["change"], "+.1f") if position else ""
        accuracy, balanced = _interval(scores["accuracy"], ".1f"), scores["balanced_accuracy"]
        lines.append([name, f"{scores['rows']:,}", accuracy, change, f"{100 * balanced:.1f}"])
    print_table(*lines)


def _interval(figure: dict[str, float], form: str) -> str:
    estimate, low, high = (format(100 * figure[end], form) for end in ("estimate", "low", "high"))
    return f"{estimate} ({low} to {high})"
