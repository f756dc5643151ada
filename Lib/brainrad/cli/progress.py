"""Progress on stderr: one line that rewrites itself in a terminal, and whole lines elsewhere."""

import sys
import time

from brainrad.core.progress import Progress

_SECONDS_BETWEEN_LINES = 0.5


def _time_left(elapsed: float, done: int, total: int) -> str:
    if not 0 < done < total:
        return ""
    seconds = elapsed / done * (total - done)
    return f", about {seconds / 60:.0f} min left" if seconds > 90 else f", about {max(seconds, 1):.0f} s left"


def stderr_progress() -> Progress:
    """Lines such as `Extracting: 3/40, about 12 s left`. The Slicer panel reads them too."""
    started: dict[str, float] = {}
    shown = 0.0

    def show(stage: str, done: int, total: int) -> None:
        nonlocal shown
        now = time.monotonic()
        if done == 0 or stage not in started:
            started[stage] = now
        elif done < total and now - shown < _SECONDS_BETWEEN_LINES:
            return
        shown = now
        line = f"{stage}: {done}/{total}{_time_left(now - started[stage], done, total)}"
        if sys.stderr.isatty():
            print(f"{line:<78}", end="\r" if done < total else "\n", file=sys.stderr, flush=True)
        else:
            print(line, file=sys.stderr, flush=True)

    return show
