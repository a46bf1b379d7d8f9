"""Evolving textures whose features are near an image's, on any number of ranks."""

import hashlib
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from parallelgp.config import parse_settings
from parallelgp.engine.checkpoint import Checkpoint, read_checkpoint, write_checkpoint
from parallelgp.engine.method import join
from parallelgp.engine.search import Search
from parallelgp.engine.stopping import Ending, run_search
from parallelgp.errors import InputError
from parallelgp.files import CHECKPOINT_FILE
from parallelgp.parallel.group import Group
from parallelgp.parallel.layout import Layout
from parallelgp.textures import SMALLEST_PATCH
from parallelgp.textures.drawing import JUDGED_SIDE, Texture
from parallelgp.textures.images import read_picture
from parallelgp.textures.patches import read_alike
from parallelgp.textures.statistics import Features, distances, features_of
from parallelgp.textures.studio import Rated, Studio

ALIKE = 0.01  # a texture this near to a better one is not worth saving


def features_to_match(image: Path) -> Features:
    """The mean over its patches of the size at which textures are judged."""
    side = min(JUDGED_SIDE, *read_picture(image).values.shape)
    if side < SMALLEST_PATCH:
        raise InputError(f"{image} is too small: each side needs {SMALLEST_PATCH} pixels or more")
    (patches,), _ = read_alike([image], side)
    return patches.features.mean(axis=0)


class LikenessRun:
    """Every rank makes one, together. Fitness is minus the distance from the image."""

    def __init__(self, world: Group, image: Path, studio: Studio, defaults: dict[str, Any]) -> None:
        self._started, self._studio, self._image, found = time.monotonic(), studio, image, None
        with world.together():
            if world.is_root:
                target, file = features_to_match(image), studio.earlier_file(CHECKPOINT_FILE)
                earlier = read_checkpoint(file) if file else None
                if earlier and earlier.fingerprint != _fingerprint(target):
                    raise InputError(f"cannot resume: {studio.wanted} did not begin with {image}")
                stored = parse_settings(earlier.settings) if earlier else {}
                plan = studio.plan(defaults | {"islands": world.size}, stored)
                if earlier and plan.generations < (done := earlier.state.generation):
                    raise InputError(f"cannot resume: the run is already at generation {done}")
                found = target, plan, earlier
        self._target, self.plan, earlier = world.broadcast(found)
        self._earlier_seconds = earlier.seconds if earlier else 0.0
        settings = self.plan.for_the_engine()
        layout = Layout(world, settings.shards or 1, settings.threads)
        with world.together():
            if world.is_root:
                studio.open()
        with layout.node.root_compiles():
            from parallelgp.textures.method import TextureMethod
        method = TextureMethod(settings, lambda _, features: -distances(features, self._target))
        self.search = Search(method, settings, layout, earlier.state if earlier else None)

    def run(self, count: int, report: Callable[[], None]) -> tuple[Ending, list[Rated]]:
        """The root gets up to `count` textures with their distances, the nearest first."""
        from parallelgp.textures.method import texture_of

        ending = run_search(self.search, self._started, self._save, report)
        self._save()
        if (state := self.search.snapshot()) is None:
            return ending, []
        everyone = join([state.islands[island] for island in sorted(state.islands)])
        features, fitness = everyone["features"], everyone["fitness"]
        left, textures = np.argsort(-fitness, kind="stable"), list[Texture]()
        while len(left) and len(textures) < count:
            textures.append(texture_of(everyone["trees"][left[0]]))
            left = left[distances(features[left], features[left[0]]) > ALIKE]
        return ending, sorted(map(self._rated, textures), key=lambda each: each.rating)

    def _rated(self, texture: Texture) -> Rated:
        """As it is saved, for the search's own sines may differ in their last bits."""
        return Rated(texture, float(distances(features_of(texture.draw()[None])[0], self._target)))

    def _save(self) -> None:
        if state := self.search.snapshot():
            seconds = self._earlier_seconds + time.monotonic() - self._started
            settings, image = self.plan.to_store(), str(self._image.absolute())
            write_checkpoint(
                self._studio.path_to_write(CHECKPOINT_FILE),
                Checkpoint(settings, image, _fingerprint(self._target), seconds, state),
            )


def _fingerprint(target: Features) -> str:
    return hashlib.sha256(target.tobytes()).hexdigest()
