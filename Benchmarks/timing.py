"""What every benchmark shares. Each module has `rows()`, which yields the lines of the one table."""

import time
from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    """One job: our seconds and, from the same run, a peer's."""

    job: str
    seconds: float
    peer: str = ""
    peer_seconds: float | None = None
    note: str = ""


def best_of(function, repeats=5):
    """The shortest of several wall-clock times, which is the least disturbed by other work."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return min(times)
