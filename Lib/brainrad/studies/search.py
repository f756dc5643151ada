"""The candidate pipelines of a study, as names that `training` resolves."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Search:
    """The pipelines among which training chooses."""

    classifiers: tuple[str, ...] = ("logistic",)
