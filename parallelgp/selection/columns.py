"""The search for columns: from a prepared table to a ranking and an assessment."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from parallelgp.config import Settings
from parallelgp.data.labels import find_target
from parallelgp.data.names import distinct_names
from parallelgp.engine.method import Stream
from parallelgp.engine.search import State
from parallelgp.errors import InputError
from parallelgp.selection.assessment import assess
from parallelgp.selection.genetic import Bits, Breeding, GeneticSearch, fittest, frequencies
from parallelgp.selection.noise import append_noise, corrupt
from parallelgp.selection.options import Options
from parallelgp.selection.pricing import price, silent_columns
from parallelgp.selection.sample import FENCE, Sample, held_out_sample, training_sample, unit_scaler
from parallelgp.selection.scorers import make_scorer
from parallelgp.training.dataset import Dataset
from parallelgp.validation.study import find_positive

RECENCY, GENERATION_LIMIT, PATIENCE = 200, 150, 20
SMALLEST_START = 40  # columns: at a flip a child, thousands could not be shed
ASSESSED_ROWS = 20_000


class ColumnSearch:
    """A bit for each source column that varies, and for each of noise. Every rank makes one."""

    def __init__(
        self, dataset: Dataset, settings: Settings, options: Options, header: tuple[str, ...]
    ) -> None:
        """`header` has all the table's columns, which positions count among."""
        self._dataset, self._seed, self._options = dataset, settings.seed, options
        description, layout = dataset.description, dataset.problem.layout
        sources = [feature.input.column for feature in description.schema.features]
        self._added = _noise_names(options.add_noise, header)
        bit_of = {name: bit for bit, name in enumerate(dict.fromkeys([*sources, *self._added]))}
        self.names = tuple(bit_of)
        self._owners = np.array([bit_of[name] for name in (*sources, *self._added)])
        """Each feature's bit."""
        drawn = training_sample(dataset, options.rows, self._seed)
        with layout.world.together():
            self._corrupted = sorted({find_target(header, name) for name in options.corrupt})
            if strangers := set(self._corrupted) - set(sources):
                raise InputError(f"cannot corrupt {min(strangers)!r}: the search does not use it")
            if len(np.unique(drawn.lots)) < 2:
                raise InputError("selection needs at least two rows, or groups, to train on")
            self._positive = find_positive(options.positive, description.blank.classes)
            self._scorer = make_scorer(options.scorer, self._seed, description.blank.classes)
        (sample,) = self._prepared(drawn)
        self.n_rows, self._silent = len(sample.x), silent_columns(sample, self._owners)
        with layout.world.together():
            self._accuracy = self._scorer.validator(sample, self._seed)
            self._accuracy(np.ones(len(self._owners), bool))  # so that all ranks fail as one
        breeding = Breeding(
            len(self.names),
            options.crossover,
            options.mutation,
            recency=RECENCY * (options.search in ("tabu", "recency")),
            frequency=options.search in ("tabu", "frequency"),
            fewest=1,
            most=options.columns,
            sparsest=min(0.5, SMALLEST_START / len(self.names)),
            generation_limit=GENERATION_LIMIT,
            patience=PATIENCE,
        )
        cost = self._scorer.cost(sample)
        self.method = GeneticSearch(self.fitness, breeding, settings, layout.world, cost)

    def fitness(self, subsets: Bits) -> NDArray[np.float64]:
        accuracies = np.array([self._accuracy(bits[self._owners]) for bits in subsets])
        counts = subsets.sum(axis=1), (subsets & self._silent).sum(axis=1)
        return accuracies - self._options.penalty * price(accuracies, self.n_rows, *counts)

    def result(self, state: State | None) -> dict[str, Any] | None:
        """As JSON values. Collective; only the root has the state, and gets the result."""
        limit, description = max(ASSESSED_ROWS, self._options.rows), self._dataset.description
        held_out = held_out_sample(self._dataset, limit, self._seed)
        training = training_sample(self._dataset, limit, self._seed)
        if state is None:
            return None
        (bits, fitness), assessment = fittest(state), None
        kept = [name for name, is_kept in zip(self.names, bits, strict=True) if is_kept]
        if held_out:
            training, held_out = self._prepared(training, held_out)
            features, classes = bits[self._owners], description.blank.classes
            assessment = assess(
                self._scorer, training, held_out, features, classes, self._positive, self._seed
            )
        return {
            "target": description.blank.target,
            "kept": kept,
            "ranking": self._ranking(bits, frequencies(state.shared)),
            "noise": {
                kind: {"columns": list(names), "removed": len(set(names) - set(kept))}
                for kind, names in (("added", self._added), ("corrupted", self._corrupted))
                if names
            },
            "assessment": assessment,
            "fitness": fitness,
            "history": state.shared["history"].tolist(),
            "generations": state.generation,
            "subsets": int(state.shared["bred"]),
            "scored_rows": self.n_rows,
        }

    def _ranking(self, bits: Bits, shares: NDArray[np.float64]) -> list[dict[str, Any]]:
        """Kept columns lead. Those that had no bit, being constant or ids, come last."""
        order, searched = np.lexsort((-shares, ~bits)), set(self.names)
        entries = [(self.names[bit], bool(bits[bit]), float(shares[bit])) for bit in order]
        columns = self._dataset.description.blank.columns
        entries += [(name, False, 0.0) for name in columns if name not in searched]
        return [dict(zip(("column", "kept", "frequency"), each, strict=True)) for each in entries]

    def _prepared(self, training: Sample, *others: Sample) -> list[Sample]:
        """With their noise, and scaled to [0, 1]. Only `training` decides sizes and ranges."""
        random = np.random.default_rng(Stream(self._seed, 0).key("noise"))
        targets = np.flatnonzero(np.isin(self.names, self._corrupted)[self._owners])

        def noisy(sample: Sample) -> Sample:
            x = corrupt(sample.x, targets, random, like=training.x.clip(-FENCE, FENCE))[0]
            return sample._replace(x=append_noise(x, len(self._added), random)[0])

        samples = [noisy(sample) for sample in (training, *others)]
        return list(map(unit_scaler(samples[0].x), samples))


def _noise_names(count: int, taken: tuple[str, ...]) -> list[str]:
    wanted = [f"noise_{number + 1}" for number in range(count)]
    return list(distinct_names([*taken, *wanted]))[len(taken) :]
