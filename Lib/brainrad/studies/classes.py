"""From a cohort's labels to a study's classes. The panel checks these ahead, so this needs no training package."""

import re
from collections.abc import Iterable, Mapping

from brainrad.core.errors import InputError, TableError
from brainrad.stats.outcomes import positive_class
from brainrad.studies.study import Study

# The training patients that each class needs.
MIN_CLASS_SIZE = 5


def _spelling(text: str) -> str:
    """Drop letter case and the marks between words. The sign of M+ or -1 stays."""
    return re.sub(r"(?<=\w)[\s_-]+(?=\w)", "", text.strip().casefold())


def class_of(label: str, classes: Mapping[str, str], aliases: Mapping[str, str]) -> str:
    """The class that `label` spells by its key, its full name or an alias; else `label` itself."""
    spellings = {**aliases, **{name: key for key, name in classes.items()}, **{key: key for key in classes}}
    known = {_spelling(spelling): key for spelling, key in spellings.items() if key in classes}
    return known.get(_spelling(label), label)


def find_classes(labels: Iterable[str], study: Study, positive: str | None) -> dict[str, str]:
    """Label to full name: the study's classes first, then others, and of two the positive one last."""
    present = set(labels)
    order = [*(key for key in study.classes if key in present), *sorted(present - set(study.classes))]
    if len(order) < 2:
        raise TableError(f"Training needs two or more classes, and every training patient is labeled {order[0]}.")
    if len(order) > 2 and positive is not None:
        raise InputError(f"A positive class applies to two classes, and the labels have {len(order)}.")
    if len(order) == 2:
        # Among tumor types none is the event, so the last will do.
        types = len(study.classes) > 2 and not present.isdisjoint(study.classes)
        usual = order[-1:] if types else list(study.classes)[-1:]
        named = None if positive is None else class_of(str(positive), study.classes, study.aliases)
        last = positive_class(order, named, usual=usual)
        order.sort(key=lambda label: label == last)
    return {key: study.classes.get(key, key) for key in order}
