"""What `cv` prints. The scores are Markdown tables, with captions that say how they were made."""

import math
import statistics
import textwrap

from parallelgp.cli.wording import counted, print_table
from parallelgp.validation.intervals import Interval
from parallelgp.validation.result import Result

LISTED_COLUMNS = 20
METRICS = {  # title, factor, decimals
    "accuracy": ("Accuracy, %", 100, 1),
    "balanced_accuracy": ("Balanced accuracy, %", 100, 1),
    "sensitivity": ("Sensitivity, %", 100, 1),
    "specificity": ("Specificity, %", 100, 1),
    "kappa": ("Cohen's kappa", 1, 3),
    "auc": ("AUC", 1, 3),
    "log_loss": ("Log loss", 1, 3),
}


def print_result(data: str, result: Result) -> None:
    print(f"Data: {data}")
    print(f"  {counted(result.rows, 'row')}, {len(result.classes)} classes in {result.target!r}")
    for note in result.notes:
        print(f"  note: {note}")
    _print_scores(_caption(result), result.scores)
    if result.differences:
        caption = "The formula minus each baseline, on the same folds. Lower log loss is better."
        _print_scores(caption, result.differences)
    print("\nThe formula, by class:")
    rows = zip(result.classes, result.recalls, result.class_rows, strict=True)
    print_table(
        ["class", "recall", "rows"],
        *(
            [_shown(str(label)), f"{recall:.1%}" if count else "-", f"{count:,}"]
            for label, recall, count in rows
        ),
    )
    if result.abstention_rate:
        print(f"  It abstained on {result.abstention_rate:.1%} of the rows, which count as errors.")
    _print_formulas(result)


def _caption(result: Result) -> str:
    cases = counted(result.rows, "row")
    if result.groups:
        cases += f" in {result.groups:,} groups, each kept within one fold"
    sentences = [
        f"Stratified {result.folds}-fold cross-validation ({counted(result.repeats, 'repeat')})"
        f" of {cases}.",
        f"In brackets are {result.confidence:.0%} intervals, with the Nadeau-Bengio correction.",
    ]
    if result.positive is not None:
        sentences.append(f"The positive class is {result.positive!r}.")
    if len(result.classes) > 2:
        sentences.append("AUC is the mean over classes, each against the rest.")
    return " ".join(sentences)


def _print_scores(caption: str, by_model: dict[str, dict[str, Interval]]) -> None:
    metrics = [metric for metric in METRICS if metric in next(iter(by_model.values()))]
    columns = [["Metric", *(METRICS[metric][0] for metric in metrics)]]
    for name, found in by_model.items():
        columns.append([name.title(), *(_cell(found[m], *METRICS[m][1:]) for m in metrics)])
    widths = [max(map(len, column)) for column in columns]
    header, *body = zip(*columns, strict=True)
    print(f"\n{textwrap.fill(caption, 100)}\n")
    for row in header, ["-" * width for width in widths], *body:
        print(f"| {' | '.join(map(str.ljust, row, widths))} |")


def _cell(interval: Interval, factor: int, decimals: int) -> str:
    if math.isnan(interval.estimate):
        return "-"
    estimate, low, high = (f"{factor * value:z.{decimals}f}" for value in interval)
    return f"{estimate} ({low}, {high})"


def _print_formulas(result: Result) -> None:
    sizes, uses = [fit["size"] for fit in result.fits], list(result.column_use.items())
    print(
        f"\nThe {len(sizes):,} formulas have a median size of {statistics.median(sizes):g}"
        f" ({min(sizes)} to {max(sizes)}), and use {counted(len(uses), 'column')} in all."
    )
    if uses:
        listed = ([_shown(name), f"{use:.0%}"] for name, use in uses[:LISTED_COLUMNS])
        print_table(["column", "formulas"], *listed)
    if rest := uses[LISTED_COLUMNS:]:
        print(f"  and {len(rest):,} more, which --json lists")


def _shown(name: str) -> str:
    return name if name.isprintable() else repr(name)
