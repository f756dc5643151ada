"""Whom a model is for, and whether a patient is one of them."""

import math
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from brainrad.core import facts
from brainrad.core.case import Value
from brainrad.core.checks import overruled_warning
from brainrad.core.errors import InputError
from brainrad.core.plain import stored
from brainrad.models.inputs import Input
from brainrad.models.shapes import require

Check = Literal["location", "age", "normal", "acquisition", "range"]
# A voxel size or field strength is well outside the training scans' where it differs by more than this factor.
_TOLERANCE = 1.6
_OLDEST = 120


@dataclass(frozen=True)
class Objection:
    """Why a model gives no diagnosis. The user may overrule those checks that `core.checks.CHECKS` lists."""

    check: Check
    reason: str


@dataclass(frozen=True, kw_only=True)
class Findings:
    """What speaks against applying a model to a patient. Any objection leaves them without a diagnosis."""

    objections: tuple[Objection, ...] = ()
    warnings: tuple[str, ...] = ()


@stored("Scope")
@dataclass(frozen=True, kw_only=True)
class Scope:
    """What a model requires of a patient besides its inputs. What is not known does not count against a patient."""

    # The lesion must be in one of these of `facts.COMPARTMENTS`. Without any, it may be anywhere.
    compartments: tuple[str, ...] = ()
    # The age in years from which a patient is an adult, where the model is for children.
    adult_from: float | None = None
    # Tumors that the model does not know, each with the age in years under which the result names it.
    unknown_tumors: Mapping[str, float] = field(default_factory=dict)
    # Whether a region whose ratios are those of normal brain is turned away.
    abnormal_ratios: bool = False
    # The span of the training scans for facts such as T1CE_slice_mm. Its ends are rounded, and no one patient's.
    scans: Mapping[str, tuple[float, float]] = field(default_factory=dict)

    @property
    def takes_age(self) -> bool:
        return self.adult_from is not None or bool(self.unknown_tumors)

    def judge(self, diagnostics: Mapping[str, Value], of_ratios: Findings, accept: Collection[str] = ()) -> Findings:
        """Add what these facts show. A check that the user accepts, or did when measuring, leaves only a warning."""
        found = [*self._objections(diagnostics), *of_ratios.objections]
        accepted = {*accept, *_words(diagnostics.get(facts.ACCEPTED, ""))}
        overruled = [overruled_warning(one.check, one.reason) for one in found if one.check in accepted]
        return Findings(
            objections=tuple(one for one in found if one.check not in accepted),
            warnings=(*overruled, *self._doubts(diagnostics), *of_ratios.warnings),
        )

    def _objections(self, diagnostics: Mapping[str, Value]) -> Iterator[Objection]:
        """Give each reason why the model is not for a patient with these facts."""
        if self.is_elsewhere(diagnostics.get(facts.POSSIBLE_LOCATIONS)):
            found = _place(diagnostics.get(facts.LOCATION))
            wanted = " or ".join(facts.COMPARTMENTS[name] for name in self.compartments)
            yield Objection("location", f"The lesion lies {found}, and this model is for tumors {wanted}.")
        if self.adult_from is not None and (age := _age_in(diagnostics)) is not None and age >= self.adult_from:
            reason = f"The patient is {int(age)} years old, and this model is for children under {self.adult_from:g}."
            yield Objection("age", reason)
        for name, (low, high) in self.scans.items():
            value = diagnostics.get(name)
            if isinstance(value, int | float) and (unlike := _unlike_training(name, value, low, high)):
                yield Objection("acquisition", f"{unlike} Texture changes with that.")

    def is_elsewhere(self, possible: Value) -> bool:
        """Tell whether a lesion with these possible locations is clearly in none of the compartments."""
        places = _words(possible) & facts.PLACES.keys()
        return bool(self.compartments and places) and places.isdisjoint(self.compartments)

    def _doubts(self, diagnostics: Mapping[str, Value]) -> list[str]:
        """Warn of a lesion that is mostly elsewhere, but too near the compartments to be turned away."""
        location = diagnostics.get(facts.LOCATION)
        if self.is_elsewhere(location) and not self.is_elsewhere(diagnostics.get(facts.POSSIBLE_LOCATIONS)):
            where = _place(location)
            return [f"Most of the lesion seems to lie {where}, where this model does not apply. Check where it arises."]
        return []

    def unknown_at(self, diagnostics: Mapping[str, Value]) -> str:
        """Name the tumors that a patient of this age may have, and that the model cannot call."""
        return " ".join(
            f"Under {under:g} years, consider {name}, a tumor that this model does not know."
            for name, under in self.unknown_tumors.items()
            if (age := _age_in(diagnostics)) is not None and age < under
        )

    def check(self) -> None:
        """Raise ValueError, naming the fault, unless a patient can be judged by this."""
        require(set(self.compartments) <= facts.COMPARTMENTS.keys(), "it names an unknown part of the head")
        for name, (low, high) in self.scans.items():
            require(facts.scan_fact(name) and 0 <= low <= high < math.inf, "a span of its training scans is impossible")


def facts_in(frame: Any) -> list[dict[str, Value]]:
    """Give the diagnostics of each row of a DataFrame. A column of ages goes before the ages from DICOM tags."""
    titles = [title for title in map(str, frame) if facts.fact_column(title).startswith(facts.DIAGNOSTICS)]
    names = {title: facts.fact_column(title).removeprefix(facts.DIAGNOSTICS) for title in titles}
    names |= {name: facts.AGE for name in map(str, frame) if name.casefold() == "age"}
    cells = frame[list(names)].astype(object)
    rows = cells.where(cells.notna(), None).to_numpy().tolist()
    return [{name: cell for name, cell in zip(names.values(), row, strict=False) if cell is not None} for row in rows]


def _words(fact: Value) -> set[str]:
    return set(re.findall(r"\w+", str(fact).casefold()))


def _place(location: Value) -> str:
    return facts.PLACES.get(str(location).casefold(), "elsewhere")


def _age_in(diagnostics: Mapping[str, Value]) -> float | None:
    """Give the age in years, if it is known. Refuse one that is impossible."""
    years = Input("age").code(diagnostics.get(facts.AGE))
    if years < 0 or years > _OLDEST:
        raise InputError(f"age is in years, from 0 to {_OLDEST}, and cannot be {years:g}.")
    return None if math.isnan(years) else years


def _unlike_training(name: str, value: float, low: float, high: float) -> str | None:
    sequence, fact = facts.scan_fact(name) or ("", "")
    if fact == facts.SKULL:
        if value > high:
            return f"{sequence} shows the skull, and the model was trained on scans without it."
        return f"{sequence} shows no skull, and the model was trained on scans with it." if value < low else None
    if value < low / _TOLERANCE or value > high * _TOLERANCE:
        unit = "T" if fact == facts.FIELD else "mm"
        trained = " to ".join(dict.fromkeys([f"{low:g}", f"{high:g}"]))
        return (
            f"The {facts.SCAN_FACTS[fact]} of {sequence} is {value:.2g} {unit}, and the model was trained on"
            f" {trained} {unit}."
        )
    return None
