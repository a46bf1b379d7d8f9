"""A search that a person grades.

The search follows from its settings and the grades, so only those are stored. To resume, or to
take a grade back, it is run again from the start with the answers that are on file.
"""

import json
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from parallelgp.config import parse_settings
from parallelgp.engine.search import Search
from parallelgp.engine.stopping import run_search
from parallelgp.errors import InputError
from parallelgp.files import write_atomically
from parallelgp.parallel.group import Group
from parallelgp.parallel.layout import Layout
from parallelgp.textures.clusters import Clusters, is_grade
from parallelgp.textures.drawing import Texture
from parallelgp.textures.method import TextureMethod
from parallelgp.textures.studio import GRADES_FILE, Studio

VERSION = 1


class Stop(Exception):
    """A grader raises this to end the search."""


class Undo(Exception):
    """A grader raises this to be asked the last question again."""


class Progress(NamedTuple):
    generation: int
    generations: int
    clusters: Clusters


class Grader(Protocol):
    def __call__(self, texture: Texture, progress: Progress, /) -> int: ...


class GradedRun:
    def __init__(self, studio: Studio, defaults: dict[str, Any]) -> None:
        file = studio.earlier_file(GRADES_FILE)
        stored, self.grades = _read(file) if file else ({}, {})
        """By formula, in the order in which they were given."""
        self._studio, self._plan, self.finished = studio, studio.plan(defaults, stored), False
        studio.open()

    def run(self, grader: Grader, between: Callable[[], None] = lambda: None) -> Progress:
        """`between` is called between generations, and may raise Stop."""
        self._write()
        while True:
            try:
                self._search(grader, between)
                return self._progress()
            except Stop:
                return self._progress()
            except Undo:
                if founders := self._clusters.founders:
                    del self.grades[founders[-1].texture.formula]
                    self._write()

    def _search(self, grader: Grader, between: Callable[[], None]) -> None:
        def grade(texture: Texture) -> int:
            if texture.formula not in self.grades:
                if not is_grade(answer := grader(texture, self._progress())):
                    return answer  # for the clusters to refuse
                self.grades[texture.formula] = int(answer)
                self._write()
            return self.grades[texture.formula]

        def after_replay() -> None:
            if len(self._clusters.founders) >= len(self.grades):
                between()

        settings = self._plan.for_the_engine()
        self._clusters = Clusters(grade)
        self._engine: Search | None = None  # making it already asks about generation 0
        self._engine = Search(TextureMethod(settings, self._clusters), settings, Layout(Group()))
        run_search(self._engine, time.monotonic(), report=after_replay)
        self.finished = self._engine.generation == self._plan.generations

    def _progress(self) -> Progress:
        generation = self._engine.generation if self._engine else 0
        return Progress(generation, self._plan.generations, self._clusters)

    def _write(self) -> None:
        stored = {"version": VERSION, "settings": self._plan.to_store(), "grades": self.grades}
        contents = json.dumps(stored, indent=1).encode()
        write_atomically(self._studio.path_to_write(GRADES_FILE), contents)


def _read(path: Path) -> tuple[dict[str, Any], dict[str, int]]:
    try:
        stored = json.loads(path.read_bytes())
        if stored["version"] != VERSION:
            raise ValueError(f"it has format {stored['version']!r}")
        if not all(map(is_grade, stored["grades"].values())):
            raise ValueError("a grade is not a whole number from 1 to 10")
        return parse_settings(stored["settings"], str), stored["grades"]
    except (OSError, ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(f"cannot read the grades in {path}: {error}") from None
