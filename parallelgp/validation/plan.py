"""What a cross-validation is asked to do. It is quick to import."""

from dataclasses import dataclass

from parallelgp.errors import InputError, suggestion

FORMULA = "formula"
BASELINES = ("majority", "logistic", "tree", "boosting")
CONFIDENCE = 0.95
FOLDS, REPEATS = 5, 3
MAX_FITS = 10_000


@dataclass(frozen=True)
class Plan:
    folds: int | None = None
    """None means FOLDS, or as many as there are groups if that is fewer."""
    repeats: int = REPEATS
    positive: str | None = None
    """None means the second of two classes, and none of more."""
    baselines: tuple[str, ...] = BASELINES

    def __post_init__(self) -> None:
        folds = FOLDS if self.folds is None else self.folds
        if folds < 2:
            raise InputError(f"--folds must be 2 or more, not {folds}")
        if self.repeats < 1:
            raise InputError(f"--repeats must be 1 or more, not {self.repeats}")
        if folds * self.repeats > MAX_FITS:
            raise InputError(f"--folds times --repeats must be at most {MAX_FITS:,}")
        for name in self.baselines:
            if name not in BASELINES:
                raise InputError(f"there is no baseline {name!r}; {suggestion(name, BASELINES)}")
