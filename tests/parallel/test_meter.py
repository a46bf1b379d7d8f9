import time

import numpy as np

from parallelgp.parallel.meter import FIGURES, METER, PHASES, WAITING, Meter


def read(meter, phase):
    return dict(zip(FIGURES, meter.readings()[PHASES.index(phase)], strict=True))


def test_each_moment_is_charged_once(monkeypatch):
    monkeypatch.setattr(time, "perf_counter", iter([0, 1, 3, 7, 15, 31, 63]).__next__)
    meter = Meter()
    with meter.phase("generations"), meter.phase("migration"), meter.activity(WAITING):
        pass
    outer, inner = read(meter, "generations"), read(meter, "migration")
    assert (outer["compute_seconds"], outer[WAITING]) == (2 + 32, 0)
    assert (inner["compute_seconds"], inner[WAITING]) == (4 + 16, 8)


def test_messages_and_collectives_are_counted(world):
    METER.reset()
    with METER.phase("migration"):
        world.pass_on([np.zeros(5)], (world.rank + 1) % world.size, (world.rank - 1) % world.size)
        world.add(np.zeros(3))
    found = read(METER, "migration")
    counts = [
        found[key] for key in ("messages", "message_bytes", "collectives", "collective_bytes")
    ]
    assert counts == ([1, 40, 1, 24] if world.size > 1 else [0] * 4)
