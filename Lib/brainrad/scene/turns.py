"""Work on nodes, which only the main thread may do, cut into short turns so that the window can answer in between."""

from collections.abc import Generator
from typing import TypeVar

T = TypeVar("T")
# Each `yield` ends a turn.
Turns = Generator[None, None, T]


def at_once(turns: Turns[T]) -> T:
    """Take all the turns now, and return the result."""
    try:
        while True:
            next(turns)
    except StopIteration as end:
        return end.value
