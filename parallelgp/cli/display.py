"""What is printed of any search's start and progress, and of a training run's result."""

import operator
import shlex
import time
from collections.abc import Callable
from contextlib import AbstractContextManager

from parallelgp.cli.findings import print_findings
from parallelgp.cli.progress import progress_line
from parallelgp.cli.wording import counted, shown
from parallelgp.data.example import CREDIT, EXAMPLE
from parallelgp.engine.stopping import Ending
from parallelgp.files import FRONT_FOLDER, MODEL_FILE
from parallelgp.training.job import Job, Result
from parallelgp.training.launch import Launch
from parallelgp.training.summary import Summary


def print_start(job: Launch) -> None:
    data, settings, search = job.dataset.description, job.settings, job.search
    print(f"Data: {CREDIT if job.data == EXAMPLE else job.data}")
    print(
        f"  {counted(data.n_rows, 'row')} ({data.n_training:,} for training),"
        f" {counted(len(data.schema.columns), 'input column')},"
        f" {len(data.blank.classes)} classes in {data.blank.target!r}"
    )
    for note in data.notes:
        print(f"  note: {note}")
    print(
        f"Search: {counted(search.n_islands, 'island')} of {settings.population:,}"
        f" on {counted(job.world.size, 'rank')}, {counted(search.layout.shards, 'shard')},"
        f" seed {settings.seed}, in {job.folder}"
    )
    if search.generation:
        verb = "already finished at" if job.was_complete else "resuming from"
        print(f"  {verb} generation {search.generation:,}")


def progress_of(job: Launch, best: Callable[[], str]) -> AbstractContextManager[Callable[[], None]]:
    def status() -> str:
        elapsed = time.monotonic() - job.started
        return f"generation {job.search.generation:,}: {best()}, {elapsed:.1f} s"

    return progress_line(status, job.started)


def progress_display(job: Job) -> AbstractContextManager[Callable[[], None]]:
    def best() -> str:
        loss, size = job.trainer.method.progress(job.search.shared)
        return f"size {size}, log loss {loss:.4f}"

    return progress_of(job, best)


def print_result(job: Job, result: Result) -> None:
    summary, resume = result.summary, f"--resume --out {shlex.quote(str(job.folder))}"
    if summary.ending == Ending.SIGNAL.value:
        print(f"Stopped by a signal at generation {summary.generations:,}. Go on with {resume}")
        return
    print(f"\n{result.model}\n")
    print_findings(summary.findings or {})
    if result.front and len(result.front.members) > 1:
        files = job.folder / FRONT_FOLDER / "size-N.json"
        print(f"The front, on training rows; each is in {files}:\n{result.front}\n")
    print(
        f"Size {summary.size}, after {counted(summary.generations, 'generation')}"
        f" and {summary.evaluations:,} trees in {summary.search_seconds:.1f} s"
    )
    if not summary.finished:
        print(
            f"Stopped early: --stop-after {summary.generations} repeats this, and {resume} goes on"
        )
    print_scores(summary)
    print(f"Report: parallelgp report {shlex.quote(str(job.folder))}")
    print(f"Model: {job.folder / MODEL_FILE}", flush=True)


def print_scores(summary: Summary) -> None:
    if not summary.test_recalls or not summary.test_confusion:
        accuracy = summary.training_accuracy
        print(f"No rows were held out. Training accuracy, which flatters: {accuracy:.2%}")
        _print_abstentions(summary.training_abstention_rate)
        return
    print(
        f"Held-out accuracy: {summary.test_accuracy:.2%}"
        f" on {counted(summary.test_rows or 0, 'row')}"
        f" (majority class: {summary.test_majority_rate:.2%}; training rows:"
        f" {summary.training_accuracy:.2%})"
    )
    names = list(map(shown, summary.classes))
    width = max(map(len, ["class", *names]))
    answered = map(sum, summary.test_confusion)
    *row_counts, unseen = map(operator.add, answered, summary.test_abstentions or ())
    print(f"  {'class':{width}}  {'recall':>7}  {'rows':>9}")
    for name, recall, rows in zip(names, summary.test_recalls, row_counts, strict=True):
        print(f"  {name:{width}}  {'-' if recall is None else f'{recall:.1%}':>7}  {rows:9,}")
    if unseen:
        print(f"  {counted(unseen, 'row')} with a label unseen in training counted as wrong")
    _print_abstentions(summary.test_abstention_rate)


def _print_abstentions(rate: float | None) -> None:
    if rate:
        print(f"  It abstained on {rate:.2%} of these rows, which count as errors.")
