"""Where the search, which asks, meets the page's requests, which answer from other threads."""

import base64
import threading
from typing import Any

from parallelgp.parallel.signals import stop_requested
from parallelgp.textures.drawing import JUDGED_SIDE, Texture
from parallelgp.textures.grading import Progress, Stop, Undo
from parallelgp.textures.images import png_bytes

SHOWN_SIDE, SHOWN_BEST, THUMBNAIL_SIDE = 512, 8, 128
POLL_SECONDS = 0.1  # a signal's handler only takes note

View = dict[str, Any]


class Desk:
    """The page shows a view. Each has a new `turn`, so a late or repeated answer is not taken."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._view: View | None = None  # while the search is at work
        self._answer: int | str | None = None
        self._turn, self._stopping = 0, False
        self._thumbnails: dict[Texture, str] = {}

    def ask(self, texture: Texture, progress: Progress) -> int:
        question = {
            "formula": texture.formula,
            "image": _picture(texture, SHOWN_SIDE),
            "judged": _picture(texture, JUDGED_SIDE),
        }
        with self._changed:
            self.check()
            self._show(progress, question=question)
            while self._view is not None:
                self._changed.wait(POLL_SECONDS)
                if self._answer is None:
                    self.check()
            answer, self._answer = self._answer, None
        if not isinstance(answer, int):
            raise Undo
        return answer

    def check(self) -> None:
        if self._stopping or stop_requested():
            raise Stop

    def close(self, progress: Progress, message: str) -> None:
        with self._changed:
            self._show(progress, ending=message)

    def view(self) -> View:
        with self._changed:
            self._changed.wait_for(lambda: self._view)
            assert self._view
            return self._view

    def answer(self, turn: int, answer: int | str) -> View:
        """A grade, "undo" or "stop". The next view comes only once a grade is on disk."""
        with self._changed:
            view = self._view or {}
            if "ending" not in view and (answer == "stop" or view.get("turn") == turn):
                if answer == "stop":
                    self._stopping = True
                else:
                    self._answer = answer
                self._view = None
                self._changed.notify_all()
            return self.view()

    def _show(self, progress: Progress, **parts: Any) -> None:
        clusters, known = progress.clusters, self._thumbnails
        best = clusters.best(SHOWN_BEST)
        self._thumbnails = {
            texture: known.get(texture) or _picture(texture, THUMBNAIL_SIDE) for texture, _ in best
        }
        self._turn += 1
        self._view = parts | {
            "turn": self._turn,
            "generation": progress.generation,
            "generations": progress.generations,
            "graded": len(clusters.founders),
            "images": clusters.n_images,
            "best": [{"image": self._thumbnails[each], "grade": grade} for each, grade in best],
        }
        self._changed.notify_all()


def _picture(texture: Texture, side: int) -> str:
    return f"data:image/png;base64,{base64.b64encode(png_bytes(texture.draw(side, side))).decode()}"
