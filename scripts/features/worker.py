"""Runs the job that `timing.py` left in a file, and writes what its step returned and took."""

import pickle
import sys
import time
from pathlib import Path

FEWEST_CALLS, MOST_CALLS = 2, 2000  # the first call may load or compile code

if __name__ == "__main__":
    request, reply = map(Path, sys.argv[1:])
    job, arguments, seconds = pickle.loads(request.read_bytes())
    step, walls, cpus = job(*arguments), [], []
    for call in range(1 if seconds is None else MOST_CALLS):
        if call >= FEWEST_CALLS and sum(walls[1:]) >= seconds:
            break
        wall, cpu, result = time.perf_counter(), time.process_time(), None
        result = step()
        walls.append(time.perf_counter() - wall)
        cpus.append(time.process_time() - cpu)
    facts = result if isinstance(result, dict) else {}
    reply.write_bytes(pickle.dumps((min(walls), min(cpus), facts)))
