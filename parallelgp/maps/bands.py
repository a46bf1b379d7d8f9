"""Which band of a scene is which of a model's columns."""

from parallelgp.data.labels import find_target
from parallelgp.data.names import list_briefly
from parallelgp.data.raster.scene import Scene
from parallelgp.errors import InputError
from parallelgp.maps.units import settle_units
from parallelgp.model.model import Model

_ADVICE = "give --bands, with a band for each of the model's columns in turn"


def match_bands(model: Model, scene: Scene, given: str | None) -> tuple[dict[str, int], list[str]]:
    """The band's number for each column that the model uses, and notes. It settles their units."""
    if words := [name for name in model.used_columns if name in model.text_columns]:
        raise InputError(f"the model reads text in {list_briefly(words)}, which no band can hold")
    notes = []
    if given is not None:
        bands = _as_given(model, scene, given)
    elif (by_name := _by_name(model, scene)) is not None:
        bands = by_name
    else:
        bands = _by_position(model, scene)
        pairs = list_briefly([f"{name} = band {number}" for name, number in bands.items()])
        notes.append(f"bands are matched to the model's columns by position: {pairs}")
    used = {name: bands[name] for name in model.used_columns}
    return used, notes + settle_units(model, scene, used)


def _as_given(model: Model, scene: Scene, given: str) -> dict[str, int]:
    words = [word.strip() for word in given.split(",")]
    if len(words) != len(model.columns):
        raise InputError(
            f"--bands has {len(words)} entries, but the model has {len(model.columns)} columns:"
            f" {list_briefly(model.columns)}"
        )
    numbers = [scene.bands[find_target(list(scene.bands), word)] for word in words]
    return dict(zip(model.columns, numbers, strict=True))


def _described(model: Model, scene: Scene) -> dict[str, int]:
    """The columns that a band's description names, in any letter case if that leaves no doubt."""
    found = {}
    for column in model.columns:
        alike = [name for name in scene.described if name.casefold() == column.casefold()]
        if column in alike:
            found[column] = scene.bands[column]
        elif len(alike) == 1 and alike[0] not in model.columns:
            found[column] = scene.bands[alike[0]]
    return found


def _by_name(model: Model, scene: Scene) -> dict[str, int] | None:
    if (described := _described(model, scene)).keys() >= set(model.used_columns):
        return described
    # Names such as band_3 say only a position. With more bands after the model's, this may well be
    # another sensor's scene; with gaps, the model was trained without some bands.
    names = tuple(scene.bands)
    is_start = len(model.columns) < len(names) and model.columns == names[: len(model.columns)]
    return scene.bands if set(model.columns) <= set(names) and not is_start else None


def _by_position(model: Model, scene: Scene) -> dict[str, int]:
    described = _described(model, scene)
    absent = list_briefly([name for name in model.used_columns if name not in described])
    cause = f"{scene.path} has no band described as {absent}"
    if len(scene.bands) != len(model.columns):
        raise InputError(
            f"{cause}, and has {len(scene.bands)} bands for the model's {len(model.columns)}"
            f" columns; {_ADVICE}"
        )
    bands = dict(zip(model.columns, scene.bands.values(), strict=True))
    if moved := [name for name, number in described.items() if bands[name] != number]:
        raise InputError(f"{cause}, and its {moved[0]!r} is not in the model's order; {_ADVICE}")
    return bands
