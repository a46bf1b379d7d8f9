"""A search of bit strings that lives in a folder, and ends in one result file."""

import json
import time
from collections.abc import Callable, Mapping
from typing import Any

from parallelgp.engine.method import Method
from parallelgp.engine.search import Search, State
from parallelgp.engine.stopping import Ending
from parallelgp.training.examples import Examples
from parallelgp.training.launch import Launch


class SearchJob(Launch):
    """Every rank makes one, then calls `start` and `run`. Nothing is written before `start`."""

    examples: Examples | None = None
    """On the root."""

    def start(self, method: Method) -> None:
        """Scores the first generation, or takes up the checkpoint's, and makes the folder."""
        began = time.monotonic()
        self._adopt(Search(method, self.settings, self.dataset.problem.layout, self._saved), began)

    def run(self, report: Callable[[], None] = lambda: None) -> tuple[Ending, State | None]:
        """Only the root gets the last state."""
        return self._run_search(self._save_checkpoint, report), self._save_checkpoint()

    def write_result(self, result: Mapping[str, Any]) -> None:
        """On the root."""
        whole = {**result, "seed": self.settings.seed, "options": self.options}
        text = json.dumps(whole | {"finished": self.search.finished}, indent=1)
        self._write(self.command.result_file, f"{text}\n".encode())

    def _read(self) -> Examples:
        self.examples = super()._read()
        return self.examples
