"""What the commands print: results on stdout, and progress, notes and warnings on stderr."""

import sys

from brainrad.cli.jobs import Event, MessageEvent, ProgressEvent
from brainrad.cli.spelling import with_flags


def show_event(event: Event) -> None:
    """Print a job's event. In a terminal, progress is one line that rewrites itself."""
    if isinstance(event, ProgressEvent):
        if sys.stderr.isatty():
            print(f"{event!s:<78}", end="\r" if event.done < event.total else "\n", file=sys.stderr, flush=True)
        else:
            print(event, file=sys.stderr, flush=True)
    elif isinstance(event, MessageEvent):
        print(with_flags(event.text), file=sys.stdout if event.level == "result" else sys.stderr)
