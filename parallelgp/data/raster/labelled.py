"""The pixels of a scene that a label raster gives a class, as a table."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from parallelgp.data.labelled_source import LabelledSource
from parallelgp.data.limits import MAX_CLASSES
from parallelgp.data.names import distinct_names, list_briefly
from parallelgp.data.raster.fields import cut_dominant_fields, find_fields
from parallelgp.data.raster.scene import CLASS_TAG, Scene, open_scene
from parallelgp.data.table import Column, Table, Text
from parallelgp.data.table_source import TableSource
from parallelgp.data.values import to_text
from parallelgp.errors import InputError

GRID_TOLERANCE = 0.01  # pixels, at any corner
FILLERS = 0, -1, 255  # as labels, these may be classes or may mark the rest
SENTINELS = -999, -9999, -32768, 65535, -(2**31), float(np.finfo(np.float32).min)  # these are not


@dataclass(frozen=True)
class LabelledPixels(TableSource, LabelledSource):
    """A source with a row for each, in reading order. The bands come first, then the label."""

    places: NDArray[np.int64]
    """Of all labelled pixels, even those without data: a cloud does not part a field."""
    codes: NDArray[np.int32]
    has_data: NDArray[np.bool_]
    width: int

    def read(
        self,
        names: Sequence[str],
        rows: slice = slice(None),
        *,
        text: Collection[str] = (),
        numeric: Collection[str] = (),
    ) -> Table:
        table = super().read(names, rows)
        for name, column in table.columns.items():
            if name in text and not isinstance(column, Text):
                table.columns[name] = to_text(column, name)
        return table

    def groups(self) -> tuple[NDArray[np.int64], tuple[str, ...]]:
        labels = self.table.texts[self.names[-1]]
        fields = find_fields(self.places, self.codes, self.width)[self.has_data]
        fields = (np.cumsum(np.bincount(fields) > 0) - 1)[fields]  # without those that lack data
        groups, cut = cut_dominant_fields(
            fields, self.places[self.has_data], labels.codes, self.width
        )
        notes = [
            f"the pixels form {fields.max() + 1:,} fields (connected regions of one label),"
            " which are the groups that are held out whole"
        ]
        if cut:
            classes = list_briefly([labels.categories[code] for code in cut])
            notes.append(
                f"one field is most of its class for {classes},"
                " so it is cut into blocks instead; their scores may flatter"
            )
        return groups, tuple(notes)


def read_labelled(scene_path: Path, labels_path: Path) -> LabelledPixels:
    with open_scene(scene_path) as scene, open_scene(labels_path) as labels:
        _check_grids(scene, labels)
        unlabelled, notes = _judge_background(labels)
        places, marks, has_data, numbers = _gather(scene, labels, unlabelled)
        column = _named(to_text(marks, "labels"), labels.dataset.tags() | labels.dataset.tags(1))
    if n_blank := np.count_nonzero(~has_data):
        notes.append(f"skipped {n_blank:,} labelled pixels where the scene has no data")
    columns: list[Column] = [*numbers, column[has_data]]
    names = distinct_names([*scene.bands, "class"])
    return LabelledPixels(
        Table(dict(zip(names, columns, strict=True)), numbers.shape[1]),
        places,
        column.codes,
        has_data,
        scene.dataset.width,
        notes=(
            f"read as GeoTIFF, at the pixels that {labels_path.name} labels",
            *scene.notes,
            *notes,
        ),
    )


def _check_grids(scene: Scene, labels: Scene) -> None:
    if len(labels.bands) != 1:
        raise InputError(f"{labels.path} has {len(labels.bands)} bands; a label raster has one")
    if difference := _grid_difference(scene.dataset, labels.dataset):
        raise InputError(
            f"{labels.path} is not on the grid of {scene.path}: {difference};"
            " resample it to the scene, by nearest neighbour"
        )


def _grid_difference(scene: Any, labels: Any) -> str | None:
    """Labels without any georeferencing, as from a paint program, need only have the size."""
    if labels.shape != scene.shape:
        return f"it is {labels.width} x {labels.height} pixels, not {scene.width} x {scene.height}"
    points = [[(p.row, p.col, p.x, p.y) for p in each.gcps[0]] for each in (scene, labels)]
    if labels.transform.is_identity and not points[1]:
        return None
    if points[0] != points[1]:
        return "its ground control points differ"
    ours, theirs = (each.crs or each.gcps[1] for each in (scene, labels))
    if ours and theirs and ours != theirs:
        return f"its CRS is {theirs.to_string()[:60]}, not {ours.to_string()[:60]}"
    corners = np.array([[0, scene.width] * 2, [0, 0, scene.height, scene.height], [1] * 4])
    ours, theirs = (np.reshape(each.transform, (3, 3)) for each in (scene, labels))
    pixel = np.hypot(*ours[:2, :2]).min()
    if not np.hypot(*((ours - theirs) @ corners)[:2]).max() <= GRID_TOLERANCE * pixel:
        return f"its transform is {labels.transform[:6]}, not {scene.transform[:6]}"
    return None


def _judge_background(labels: Scene) -> tuple[float | None, list[str]]:
    """The value that means no label, as where polygons were burnt in without declaring no-data."""
    counts, dataset = Counter[float](), labels.dataset
    for window in labels.windows():
        values, missing = labels.read(list(labels.bands.values()), window)
        distinct, sizes = np.unique(values[~missing], return_counts=True)
        counts.update(dict(zip(distinct.tolist(), sizes.tolist(), strict=True)))
        if len(counts) > MAX_CLASSES + 1:
            raise InputError(
                f"{labels.path} has over {MAX_CLASSES:,} values, so they are not classes"
            )
    name, total = labels.path.name, counts.total()
    commonest = next((value for value in FILLERS if 2 * counts[value] > total), None)
    background = commonest if len(counts) > 2 else None
    if dataset.nodata is not None or total < dataset.height * dataset.width:
        note = f"{background} fills most of {name}, and is a class unless you make it the no-data"
        return None, [] if background is None else [note]
    start = f"{name} declares no no-data value;"
    if sentinel := next((value for value in SENTINELS if counts[value]), None):
        return sentinel, [f"{start} {sentinel:g} is read as unlabelled"]
    if background is not None:
        return background, [f"{start} {background} is read as unlabelled, as it fills most of it"]
    return None, [f"{start} {value} is read as a class" for value in FILLERS if counts[value]]


def _gather(
    scene: Scene, labels: Scene, background: float | None
) -> tuple[NDArray[np.int64], NDArray[Any], NDArray[np.bool_], NDArray[np.floating[Any]]]:
    """The labelled pixels' places and labels, which of them have data, and the bands of those."""
    parts, bands = [], list(scene.bands.values())
    for window in scene.windows():
        (marks,), (unmarked,) = labels.read(list(labels.bands.values()), window)
        if background is not None:
            unmarked |= marks == background
        if not len(chosen := np.flatnonzero(~unmarked)):
            continue
        values, missing = scene.read(bands, window)
        has_data = ~missing[:, chosen].all(axis=0)
        (top, _), (left, right) = window
        rows, columns = np.divmod(chosen, right - left)
        places = (top + rows) * scene.dataset.width + left + columns
        numbers = scene.numbers(bands, values[:, chosen[has_data]], missing[:, chosen[has_data]])
        parts.append((places, marks[chosen], has_data, numbers))
    if not any(part[2].any() for part in parts):
        raise InputError(f"{labels.path} labels no pixel at which {scene.path} has data")
    places, marks, has_data, numbers = (
        np.concatenate(each, axis=-1) for each in zip(*parts, strict=True)
    )
    parts.clear()
    order = places.argsort(kind="stable")  # so that the file's tiling cannot change the model
    numbers = numbers.take(places[has_data].argsort(kind="stable"), axis=1)
    return places[order], marks[order], has_data[order], numbers


def _named(values: Text, tags: dict[str, str]) -> Text:
    names = [tags.get(CLASS_TAG.format(value), "").strip() or value for value in values.categories]
    return Text.from_values(names, values.codes)
