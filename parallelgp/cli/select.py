"""Find the columns that matter, by a genetic search with tabu memories."""

from __future__ import annotations

import argparse
import warnings
from pathlib import Path
from typing import TYPE_CHECKING

from parallelgp.cli.destination import deliver
from parallelgp.cli.searching import add_search_arguments, run_search_command
from parallelgp.cli.select_display import print_selection
from parallelgp.cli.wording import counted
from parallelgp.files import SELECTION_FILE
from parallelgp.selection.options import SELECT, Options

if TYPE_CHECKING:
    from parallelgp.engine.method import Arrays
    from parallelgp.engine.search import State
    from parallelgp.selection.job import SearchJob


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--reduced", metavar="FILE.csv", type=Path, help="write the kept columns and the labels"
    )
    add_search_arguments(parser, SELECT)


def run(arguments: argparse.Namespace) -> int:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="sklearn")  # or they would come for each subset
        return run_search_command(arguments, SELECT, lambda job: _Task(job, arguments.reduced))


class _Task:
    def __init__(self, job: SearchJob, reduced: Path | None) -> None:
        self._job, self._reduced, world = job, reduced, job.world
        header = world.broadcast(tuple(job.examples.source.names) if job.examples else ())
        with job.dataset.problem.layout.node.root_compiles():
            from parallelgp.selection.columns import ColumnSearch
        self._columns = ColumnSearch(job.dataset, job.settings, Options(**job.options), header)
        self.method = self._columns.method

    def status(self, shared: Arrays) -> str:
        kept = int(shared["best"].sum())
        return f"{counted(kept, 'column')}, fitness {shared['history'][-1]:.4f}"

    def finish(self, state: State | None) -> None:
        job = self._job
        if (result := self._columns.result(state)) is None:
            return
        job.write_result(result)
        print_selection(result, job.seconds())
        if self._reduced:
            self._write_reduced(result["kept"])
            print(f"Reduced table: {self._reduced}")
        print(f"Result: {job.folder / SELECTION_FILE}", flush=True)

    def _write_reduced(self, kept: list[str]) -> None:
        from parallelgp.cli.reduced import reduced_csv

        examples, schema = self._job.examples, self._job.dataset.description.schema
        assert examples
        roles = (examples.target, examples.groups, examples.weights)
        wanted = {*kept, *(name for name in roles if isinstance(name, str))}
        names = [name for name in examples.source.names if name in wanted]
        numeric = set(kept) - schema.text_columns
        deliver(self._reduced, reduced_csv(examples.source, names, numeric))
