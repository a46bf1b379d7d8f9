"""What a single cell means: a number, a missing value, or a slip for another cell."""

import re
import unicodedata
from collections.abc import Collection, Mapping

from parallelgp.data.names import list_briefly

# Lower case. Among words, "none" or "-" may well be a category; among numbers it cannot be.
MISSING_TEXT = frozenset(
    {"", "?", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "<null>", "\\n"}
)
MISSING_NUMBER = MISSING_TEXT | {
    *("none", "nil", "missing", "unknown", "-", "--", "\N{EN DASH}", "\N{EM DASH}", "."),
    *("#div/0!", "#name?", "#null!", "#num!", "#ref!", "#value!"),
}
TRUTH_VALUES = {"false": 0.0, "true": 1.0}
# NA beside EU and AS is North America, and Na beside K and Cl is sodium.
DOUBTFUL_CODES = {"NA": "[A-Z]{1,5}", "Na": "[A-Z][a-z]?"}

_NUMERAL = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")


class _AnyWord(frozenset[str]):
    def __contains__(self, word: object) -> bool:
        return True


AS_WRITTEN = _AnyWord()  # as a column's known categories, it lets no word mean missing


def as_number(cell: str) -> float | None:
    """The value of a plain numeral with either decimal mark."""
    return float(cell.replace(",", ".")) if _NUMERAL.fullmatch(cell) else None


def missing_words(values: Collection[str], known: Collection[str] | None = None) -> set[str]:
    """Those of a text column's distinct values that stand for a missing cell.

    The categories `known` from training decide. Without them, the column's other values do.
    """
    markers = {value for value in values if value.lower() in MISSING_TEXT}
    if known is not None:
        return {marker for marker in markers if marker not in known}
    for code, pattern in DOUBTFUL_CODES.items():
        if code in markers:
            others = set(values) - markers
            if all(re.fullmatch(pattern, other) for other in others) and any(
                len(other) == 2 and other.lower() != "no" for other in others
            ):
                markers.remove(code)
    return markers


def known_categories(text: Collection[str], name: str) -> Collection[str] | None:
    """From the `text` argument of `Source.read`."""
    return text.get(name) if isinstance(text, Mapping) else None


def truth_spellings(values: Collection[str], known: Collection[str]) -> dict[str, str]:
    """How training spelt those of a column's values that are true or false, if in another case."""
    others = {word.lower(): word for word in sorted(known) if word.lower() in TRUTH_VALUES}
    return {
        value: other
        for value in values
        if (other := others.get(value.lower())) and value not in known and other not in values
    }


def note_missing_words(words: Collection[str]) -> list[str]:
    return [f"in text columns, {list_briefly(sorted(words))} means missing"] if words else []


def loose_form(value: str) -> str | float:
    """The same for values that differ only in case, character forms, a full stop or `.0`."""
    folded = unicodedata.normalize("NFKC", value).casefold().strip().rstrip(".")
    number = as_number(folded)
    return folded if number is None or abs(number) >= 2**53 else number


def find_slip(counts: Mapping[str, int]) -> tuple[str, str] | None:
    """A value seen once or twice and the far commoner one that it nearly spells, if any."""
    usual: dict[str | float, str] = {}
    for value in sorted(counts, key=lambda value: (-counts[value], value)):
        twin = usual.setdefault(loose_form(value), value)
        if counts[value] <= 2 and counts[twin] >= 10 * counts[value]:
            return value, twin
    return None
