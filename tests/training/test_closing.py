import time
from types import SimpleNamespace

import pytest

from parallelgp.training.closing import ClosingForecast


def test_the_forecast_follows_the_model_as_it_grows_with_few_rehearsals(monkeypatch):
    now, size, rehearsals = 0.0, 0, 0

    def spend(seconds):
        nonlocal now
        now += seconds

    def finish():
        nonlocal rehearsals
        rehearsals += 1
        spend(0.1 * (size + 1))
        return SimpleNamespace(class_indices=lambda rows: spend(1e-6 * rows.n_rows * (size + 1)))

    monkeypatch.setattr(time, "monotonic", lambda: now)
    trainer = SimpleNamespace(
        front=lambda: SimpleNamespace(pick=SimpleNamespace(model=finish())),
        method=SimpleNamespace(progress=lambda _: (0.0, size)),
        search=SimpleNamespace(shared={}, settings=SimpleNamespace(time_limit=60)),
    )
    dataset = SimpleNamespace(
        confusions=lambda _: spend(3),
        description=SimpleNamespace(blank=None, n_rows=10**6),
        problem=SimpleNamespace(
            pilot=SimpleNamespace(table=SimpleNamespace(n_rows=1000)),
            layout=SimpleNamespace(world=SimpleNamespace(size=2)),
        ),
    )
    forecast = ClosingForecast(trainer, dataset)
    for size in range(100):
        assert forecast.seconds() == pytest.approx(3 + (0.1 + 0.5) * (size + 1))
    assert rehearsals == 7
