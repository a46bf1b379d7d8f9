"""Python and NumPy values as numeric or text columns."""

import math
import re
from datetime import datetime
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from parallelgp.data.spelling import MISSING_NUMBER, TRUTH_VALUES
from parallelgp.data.table import Text
from parallelgp.errors import InputError

_NUMERIC_KINDS = "biuf"
_NUMBER_TYPES = (Real, Decimal, np.bool_)
_MISSING_TYPES = {"NoneType", "NAType", "NaTType"}


def as_array(data: Any) -> NDArray[Any]:
    if isinstance(data, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(data), np.array(None), data.data)
    try:
        values = np.asarray(data.to_numpy() if hasattr(data, "to_numpy") else data)
    except ValueError:  # ragged; the caller refuses its shape
        return np.fromiter(data, dtype=object)
    if values.dtype.kind == "c":
        raise InputError("Complex data not supported; use its real and imaginary parts")
    if values.dtype.kind in "US" and not isinstance(data, np.ndarray):
        return np.array(data, dtype=object)  # or numbers beside a string would become strings
    return values


def looks_numeric(values: NDArray[Any]) -> bool:
    if values.dtype != object:
        return values.dtype.kind in _NUMERIC_KINDS
    return all(
        issubclass(kind, _NUMBER_TYPES) or kind.__name__ in _MISSING_TYPES
        for kind in set(map(type, values))
    )


def to_numbers(values: NDArray[Any], name: str) -> NDArray[np.floating[Any]]:
    if values.dtype.kind not in _NUMERIC_KINDS:
        values = np.array([_number(value, name) for value in values.tolist()], dtype=np.float64)
    elif values.dtype != np.float32:
        values = values.astype(np.float64, copy=False)
    infinite = np.isinf(values)
    return np.where(infinite, np.nan, values) if infinite.any() else values


def _number(value: Any, name: str) -> float:
    value = _word(value) if isinstance(value, bytes) else value
    try:
        return float(value)
    except OverflowError:
        return math.nan
    except (TypeError, ValueError):
        word = str(value).strip().lower()
        if type(value).__name__ in _MISSING_TYPES or word in MISSING_NUMBER:
            return math.nan
        if word in TRUTH_VALUES:
            return TRUTH_VALUES[word]
        raise InputError(f"column {name!r} must hold numbers, but has {value!r}") from None


def to_text(values: NDArray[Any], name: str) -> Text:
    if values.dtype != object:
        distinct = np.unique(values)
        positions = distinct.searchsorted(values)  # several times quicker than return_inverse
        return Text.from_values([_word(value) for value in distinct], positions)
    seen: dict[Any, int] = {}
    try:
        positions = np.array([seen.setdefault(value, len(seen)) for value in values], dtype=np.intp)
    except TypeError as error:
        raise InputError(f"column {name!r} must hold strings or numbers ({error})") from None
    return Text.from_values([_word(value) for value in seen], positions)


def _word(value: Any) -> str | None:
    if isinstance(value, bytes):
        value = value.decode(errors="backslashreplace")
    elif isinstance(value, float | np.floating | Decimal):
        if not math.isfinite(value):
            return None
        if value == int(value):
            value = int(value)
    elif type(value).__name__ in _MISSING_TYPES or (
        isinstance(value, np.datetime64 | np.timedelta64) and np.isnat(value)
    ):
        return None
    elif isinstance(value, datetime | np.datetime64):  # as from a file, whatever its resolution
        return re.sub(r"( 00(:00)*)?(\.0+)?$", "", str(value).replace("T", " "))
    return str(value) or None
