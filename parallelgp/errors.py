"""The errors that users can put right themselves, and how a command ends."""

from collections.abc import Iterable
from difflib import get_close_matches

DONE, FAILED, BAD_INPUT, SIGNALLED = 0, 1, 2, 75  # exit statuses


class InputError(ValueError):
    """Bad data or settings. The message is one line that names the cause."""


def suggestion(word: str, choices: Iterable[str]) -> str:
    """The end of a message about a mistyped `word`: the nearest choice, or the first few."""
    by_lower_case = {choice.lower(): choice for choice in choices}
    if nearest := get_close_matches(word.lower(), by_lower_case, n=1):
        return f"did you mean {by_lower_case[nearest[0]]!r}?"
    names = [repr(choice) for choice in by_lower_case.values()]
    return f"there are {', '.join(names[:10])}{', ...' if len(names) > 10 else ''}"


class SharedInputError(InputError):
    """Raised on all ranks at once, so that they can leave in good order."""
