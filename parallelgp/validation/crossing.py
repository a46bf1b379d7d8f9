"""Spreading the folds over ranks or processes. Each is fitted whole, so that changes nothing."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from parallelgp.config import Settings
from parallelgp.methods import load_method
from parallelgp.parallel.group import Group
from parallelgp.training.examples import Examples
from parallelgp.validation.fold import Outcome, run_fold
from parallelgp.validation.plan import Plan
from parallelgp.validation.result import Result, summarise
from parallelgp.validation.study import Study, design_study


def cross_validate(
    load: Callable[[], Examples],
    settings: Settings,
    plan: Plan,
    world: Group,
    report: Callable[[int, int], None] = lambda done, total: None,
) -> Result | None:
    """Only the root calls `load` and gets the result. Collective.

    `report` is told how many of this rank's fits are done, and how many it has.
    """
    settings = replace(settings, test=0.0, shards=1, islands=settings.islands or 1)
    designed = None
    with world.together():
        if world.is_root:
            designed = design_study(load(), plan, settings.seed)
    study: Study = world.broadcast(designed)
    with world.on_this_node().root_compiles():
        load_method(settings.method)
    numbers = range(study.n_folds * len(study.folds))
    mine, outcomes = numbers[world.rank :: world.size], dict[int, Outcome]()
    with world.together():
        report(0, len(mine))
        fits = _run_folds(study, settings, plan, mine, alone=world.size == 1)
        for number, outcome in zip(mine, fits, strict=True):
            outcomes[number] = outcome
            report(len(outcomes), len(mine))
    for part in world.gather(outcomes):
        outcomes |= part
    return summarise(study, settings, [outcomes[n] for n in numbers]) if world.is_root else None


def _run_folds(
    study: Study, settings: Settings, plan: Plan, numbers: range, alone: bool
) -> Iterator[Outcome]:
    """Small fits spend much of their time in Python, so cores are better used by processes.

    An MPI rank may not safely start any, and gives its threads to the search.
    """
    if not alone or settings.threads == 1:
        return map(partial(run_fold, study, settings, plan.baselines), numbers)
    from joblib import Parallel, delayed

    workers = min(settings.threads, len(numbers))
    settings = replace(settings, threads=settings.threads // workers)
    pool = Parallel(workers, return_as="generator", batch_size=1, max_nbytes=None)
    return iter(pool(delayed(run_fold)(study, settings, plan.baselines, n) for n in numbers))
