"""Several runs side by side, and the mean of their figures over seeds."""

from collections.abc import Sequence
from typing import Any

from parallelgp.cli.wording import counted, print_table
from parallelgp.training.standing import Standing
from parallelgp.validation.plan import CONFIDENCE

FIGURES = {
    "test_accuracy": ("held-out accuracy", ".2%"),
    "size": ("size", ",.1f"),
    "generations": ("generations", ",.1f"),
    "search_seconds": ("seconds", ",.1f"),
}


def print_comparison(standings: Sequence[Standing]) -> None:
    print_table(
        ["run", "state", "seed", *(title for title, _ in FIGURES.values())], *map(_row, standings)
    )
    done = [each.summary for each in standings if each.state == "finished"]
    if len(done) < 2:
        print("Intervals need at least 2 finished runs.")
    elif not _differ_only_by_seed(done):
        print("No intervals: they need the same data and settings, and a seed for each run.")
    else:
        print(f"Mean of {counted(len(done), 'finished run')}, with its {CONFIDENCE:.0%} interval:")
        lines = []
        for key, (title, style) in FIGURES.items():
            if None not in (values := [summary.get(key) for summary in done]):
                mean, low, high = (format(each, style) for each in mean_interval(values))
                lines.append([title, mean, f"{low} to {high}"])
        print_table(*lines)


def mean_interval(values: Sequence[Any]) -> tuple[float, float, float]:
    """The mean and the ends of its Student's t interval."""
    import statistics

    from scipy.special import stdtrit

    mean, error = statistics.fmean(values), statistics.stdev(values) / len(values) ** 0.5
    reach = stdtrit(len(values) - 1, (1 + CONFIDENCE) / 2) * error
    return mean, mean - reach, mean + reach


def _row(standing: Standing) -> list[str]:
    figures: dict[str, Any] = standing.summary | {"generations": standing.generation}
    cells = [
        "-" if (value := figures.get(key)) is None else format(value, _style(value, style))
        for key, (_, style) in FIGURES.items()
    ]
    seed = figures.get("settings", {}).get("seed", "-")
    return [str(standing.folder), standing.state, str(seed), *cells]


def _style(value: float, of_fractions: str) -> str:
    return "," if isinstance(value, int) else of_fractions


def _differ_only_by_seed(summaries: Sequence[dict[str, Any]]) -> bool:
    jobs = [(s["settings"] | {"seed": 0}, s.get("rows"), s.get("classes")) for s in summaries]
    seeds = {summary["settings"].get("seed") for summary in summaries}
    return jobs.count(jobs[0]) == len(seeds) == len(summaries)
