"""One pass over all rows, a part on each rank, for what the schema is built from."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from parallelgp.data.fingerprint import fingerprint
from parallelgp.data.spelling import missing_words, note_missing_words
from parallelgp.data.split import pilot_rows
from parallelgp.data.summary import Summary, merge, summarise, without_words
from parallelgp.data.table import Table, concatenate
from parallelgp.methods.problem import Labelled
from parallelgp.training.census import Census, is_training
from parallelgp.training.examples import Block
from parallelgp.training.portions import Portion


class Survey(NamedTuple):
    first_row: int
    summary: Summary
    pilot: Labelled
    fingerprint: int


def survey_portion(portion: Portion, inputs: Sequence[str], census: Census, seed: int) -> Survey:
    wanted = pilot_rows(census.n_training, len(inputs), seed)
    done, total = census.surveyed.training.start, 0
    summaries: list[Summary] = []
    pilots = []
    for block in portion(lambda source, rows: source.read(inputs, rows)):
        training = np.flatnonzero(is_training(census.split, block))
        summary = summarise(block.table.take(training), block.first_row + training)
        summaries = [merge([*summaries, summary])]
        first, last = wanted.searchsorted([done, done + len(training)])
        picked = census.labelled(block, training[wanted[first:last] - done])
        pilots.append(_join([picked]))  # joining lets go of the other rows' categories
        done += len(training)
        total += _fingerprint(block)
    return Survey(census.surveyed.rows.start, summaries[0], _join(pilots), total)


def combine(surveys: Sequence[Survey]) -> Survey:
    _, summaries, pilots, totals = zip(*sorted(surveys, key=lambda s: s.first_row), strict=True)
    return Survey(0, merge(summaries), _join(pilots), sum(totals) % 2**64)


def judge_missing_words(summary: Summary, pilot: Labelled) -> tuple[Summary, Labelled, list[str]]:
    """For a file on disk, of which no rank has seen a whole column."""
    words = {name: missing_words(counts) for name, counts in summary.categories.items()}
    texts = {name: column.without(words[name]) for name, column in pilot.table.texts.items()}
    table = Table(pilot.table.columns | texts, pilot.table.n_rows)
    notes = note_missing_words(set().union(*words.values()))
    return without_words(summary, words), replace(pilot, table=table), notes


def _join(parts: Sequence[Labelled]) -> Labelled:
    return Labelled(
        concatenate([part.table for part in parts]),
        np.concatenate([part.codes for part in parts]),
        np.concatenate([part.weights for part in parts]),
    )


def _fingerprint(block: Block) -> int:
    numbers = block.first_row + np.arange(len(block.codes))
    answers = Table({"label": block.codes.astype(np.float32)}, len(numbers))
    if block.weights is not None:
        answers.columns["weight"] = block.weights
    if block.groups is not None:
        answers.columns["group"] = (block.groups >> np.uint64(11)).astype(np.float64)  # exact
    return fingerprint(block.table, numbers) + fingerprint(answers, numbers)
