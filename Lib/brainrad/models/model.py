"""A model is data. It holds no patient ids or paths, and no rows unless it says so."""

import math
import warnings
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from brainrad.core.arrays import Floats
from brainrad.core.case import Value
from brainrad.core.errors import ModelError
from brainrad.core.files import PathLike
from brainrad.core.plain import stored
from brainrad.core.recipe import Recipe
from brainrad.core.text import listed, screenful
from brainrad.models.inputs import SITE, Input
from brainrad.models.nomogram import NomogramAxis, Points
from brainrad.models.normal_tissue import judge_ratios
from brainrad.models.pipeline import Pipeline
from brainrad.models.predictors import GaussianDiscriminant, NearestNeighbors, PairwiseSVM
from brainrad.models.published import PublishedScore
from brainrad.models.reference import MIN_SHARE_PRESENT, OutOfRange, TrainingReference
from brainrad.models.scope import Scope, facts_in
from brainrad.models.shapes import require
from brainrad.models.steps import Impute, Log, Standardize

SYNTHETIC_MODEL = "This model was trained on phantoms. What it says of a real patient means nothing."
# The share of its imaging features that a model may fill in, as it did for the gaps in its training table.
_MAX_FILLED = 0.25


@stored("Validation")
@dataclass(frozen=True, kw_only=True)
class Validation:
    """How well a model did on patients that it had not seen."""

    # A sentence or two for a reader, with the method and the headline figures.
    summary: str
    figures: Mapping[str, float] = field(default_factory=dict)


@stored("InputSubset")
@dataclass(frozen=True, kw_only=True)
class InputSubset:
    """What holds for a patient who has just these of a model's inputs."""

    inputs: tuple[str, ...]
    validation: Validation
    # The squared distance per input past which such a patient is out of range.
    range_limit: float
    # Says so where the model is much weaker with these inputs.
    warning: str = ""


@stored("Model")
@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Model:
    """Everything that one `.brainrad` file holds. `brainrad.load_model` and `brainrad.train` give one.

    Attributes
    ----------
    classes : mapping
        Each label with its full name, in the order of the probabilities. Of two classes, the positive one is last.
    counts : tuple of int
        The number of training patients in each class.
    used : tuple of Input
        The columns that can change the probabilities.
    recipe : Recipe or None
        How the features are measured. A model without one applies to tables only.
    validation : Validation
        How well it did on unseen patients, as a `summary` and as `figures`.
    provenance : str
        What it was trained on, and how.
    limits : tuple of str
        What a reader must know before relying on it.
    threshold : float or None
        With two classes, the probability from which the positive one is called.
    synthetic : bool
        Whether it was trained on phantoms.

    Examples
    --------
    >>> import brainrad
    >>> list(brainrad.load_model("posterior-fossa").classes)
    ['MB', 'EP', 'PA', 'BG']
    """

    study: str
    title: str
    classes: Mapping[str, str]
    counts: tuple[int, ...]
    pipeline: Pipeline
    recipe: Recipe | None
    validation: Validation
    provenance: str
    limits: tuple[str, ...] = ()
    threshold: float | None = None
    # Seed, package versions and other settings of the run.
    settings: Mapping[str, str] = field(default_factory=dict)
    synthetic: bool = False
    # Every trained model has one. Without it a prediction has no range check, explanation or densities.
    reference: TrainingReference | None = None
    # The sets of inputs that it takes, where its predictor can do without some.
    subsets: tuple[InputSubset, ...] = ()
    # Only a two-class logistic model can have one.
    nomogram: tuple[NomogramAxis, ...] = ()
    # Scores that a study shows beside the prediction, by their key in its JSON. They play no part in the probabilities.
    extras: Mapping[str, PublishedScore] = field(default_factory=dict)
    scope: Scope = field(default_factory=Scope)
    # How often its surest calls were right in validation. No higher probability is shown.
    max_shown: float = 1.0
    # The share of each class that the user set, in place of the training patients'.
    prior: Mapping[str, float] = field(default_factory=dict)

    def __repr__(self) -> str:
        counts = (f"{label} ({count})" for label, count in zip(self.classes, self.counts, strict=False))
        lines = [
            f"Model: {self.title}" + (" (synthetic)" if self.synthetic else ""),
            f"Classes: {listed(counts)}",
            f"Inputs: {listed(column.name for column in self.used)}",
            f"Validation: {self.validation.summary}",
        ]
        return screenful(lines)

    def predict_proba(self, frame: Any) -> Floats:
        """Give the probability of each class for each row of features, as a scikit-learn classifier does.

        A DataFrame does not say how its features were measured. `brainrad.predict_table` checks that for a table's
        file, and says why a patient is out of range.

        Parameters
        ----------
        frame : pandas.DataFrame
            One row per patient, with a column for each of `used`. Other columns are ignored.

        Returns
        -------
        numpy.ndarray
            Rows by `classes`. A patient outside the model's range or scope gets NaN, with a warning.

        Examples
        --------
        >>> import brainrad, pandas
        >>> frame = pandas.DataFrame({"T2_Ratio": [1.3], "T1CE_Ratio": [1.2], "ADC_Ratio": [0.9]})
        >>> brainrad.load_model("posterior-fossa").predict_proba(frame).round(2).tolist()
        [[0.88, 0.11, 0.0, 0.0]]
        """
        probabilities = np.full((len(frame), len(self.classes)), np.nan)
        said: list[str] = []
        outside = []
        patients = zip(frame.index, self.rows_of(frame), facts_in(frame), strict=True)
        for position, (label, values, diagnostics) in enumerate(patients):
            try:
                model = self.for_patient(values)
                row = model.encode(values)
                said += model.check_gaps(row)
                findings = model.scope.judge(diagnostics, judge_ratios(model, row, diagnostics))
                said += [f"Row {label}: {warning}" for warning in findings.warnings]
                if findings.objections or model.out_of_range(row):
                    outside.append(str(label))
                else:
                    probabilities[position] = model.row_probabilities(row)
            except ModelError as error:
                raise ModelError(f"Row {label} cannot be scored. {error}") from error
        if outside:
            said.append(
                f"These rows are outside this model's range or scope, and have no probabilities: {listed(outside)}."
            )
        if self.synthetic:
            said.append(SYNTHETIC_MODEL)
        for warning in dict.fromkeys(said):
            warnings.warn(warning, stacklevel=2)
        return probabilities

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write the model to a file that `brainrad.load_model` opens.

        Parameters
        ----------
        path : str or path
            The file to write, such as "model.brainrad".
        overwrite : bool
            Whether an existing file may be replaced.

        Examples
        --------
        >>> model.save("copy.brainrad")
        """
        from brainrad.models.file import save_model  # The file's reader builds this class.

        save_model(self, path, overwrite=overwrite)

    @cached_property
    def used(self) -> tuple[Input, ...]:
        """The inputs that can change the probabilities."""
        inputs = self.pipeline.inputs
        return tuple(inputs[i] for i in self.reference.used) if self.reference else inputs

    @cached_property
    def needed(self) -> tuple[Input, ...]:
        """The inputs that every patient must have."""
        if not self.subsets:
            return self.used
        return tuple(c for c in self.pipeline.inputs if all(c.name in subset.inputs for subset in self.subsets))

    @cached_property
    def needed_sequences(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(column.sequence for column in self.needed if column.sequence))

    @cached_property
    def needed_regions(self) -> tuple[str, ...]:
        """The regions besides the tumor that can change the probabilities."""
        return tuple(sorted({region for column in self.needed for region in column.further_regions}))

    @property
    def needed_clinical(self) -> tuple[Input, ...]:
        return tuple(column for column in self.needed if column.clinical)

    @property
    def holds_rows(self) -> bool:
        """Whether the predictor keeps training patients' features, as kNN and a kernel SVM must."""
        predictor = self.pipeline.predictor
        return isinstance(predictor, NearestNeighbors) or (
            isinstance(predictor, PairwiseSVM) and predictor.vectors is not None
        )

    def columns_in(self, frame: Any) -> dict[str, str]:
        """Find a DataFrame's column for each input, in any letter case. Refuse it where a needed one is missing."""
        folded = {str(name).casefold(): name for name in frame}
        found = {name: name if name in frame else folded.get(name.casefold()) for name in self.pipeline.names}
        if lacking := [column.name for column in self.needed if not found[column.name]]:
            regions = listed(self.needed_regions)
            how = f" Extract the cohort with its further regions, {regions}: see `regions`." if regions else ""
            raise ModelError(
                f"The table has no column for {listed(lacking, 3 if how else 8)}, which this model needs.{how}"
            )
        if repeated := [name for name in frame.columns[frame.columns.duplicated()] if name in found.values()]:
            raise ModelError(f"The table has more than one column for {listed(repeated)}.")
        return {name: column for name, column in found.items() if column}

    def rows_of(self, frame: Any) -> list[dict[str, Value]]:
        """Give the values of each row of a DataFrame by input, with None where one is missing."""
        columns = self.columns_in(frame)
        cells = frame[list(columns.values())].astype(object)
        return [dict(zip(columns, row, strict=True)) for row in cells.where(cells.notna(), None).to_numpy().tolist()]

    def require_inputs(self, *, sequences: Collection[str | None], clinical: Collection[str]) -> None:
        """Refuse unless the sequences and clinical values that the model needs are among those given."""
        lacking = [sequence for sequence in self.needed_sequences if sequence not in sequences]
        for column in self.needed_clinical:
            if column.name not in clinical and column.name != SITE:
                lacking.append(f"{column.name} ({' or '.join(column.levels)})" if column.levels else column.name)
        if lacking:
            verb = "is" if len(lacking) == 1 else "are"
            raise ModelError(f"This model needs {listed(lacking)}, which {verb} missing.")

    def for_patient(self, values: Mapping[str, Value]) -> "Model":
        """Give the model with the `used` inputs, validation and range that hold for a patient with these values."""
        if not (self.subsets and self.reference):
            return self
        names = self.pipeline.names
        used = np.flatnonzero([not math.isnan(column.code(values.get(column.name))) for column in self.pipeline.inputs])
        if not len(used):
            raise ModelError(f"This model needs at least one of {listed(names)}.")
        subset = self._subset([names[i] for i in used])
        ranges = tuple(replace(limits, limit=subset.range_limit) for limits in self.reference.ranges)
        return replace(self, validation=subset.validation, reference=replace(self.reference, used=used, ranges=ranges))

    def _subset(self, names: Collection[str]) -> InputSubset:
        wanted = set(names)
        for subset in self.subsets:
            if wanted == set(subset.inputs):
                return subset
        raise ModelError(f"This model was not validated with just {listed(names)}.")

    def encode(self, values: Mapping[str, Value]) -> Floats:
        """Code one patient as a row, with NaN where a value is missing. Only a value that is used can be refused."""
        used = {column.name for column in self.used} - {SITE}
        row = np.full(len(self.pipeline.inputs), np.nan)
        for i, column in enumerate(self.pipeline.inputs):
            try:
                row[i] = column.code(values.get(column.name))
            except ModelError:
                if column.name in used:
                    raise
        return row

    def check_gaps(self, row: Floats) -> tuple[str, ...]:
        """Warn of the gaps in a coded row that the model can bear, and refuse the others."""
        given = [column for column, value in zip(self.pipeline.inputs, row, strict=True) if not np.isnan(value)]
        names = [column.name for column in given]
        if self.subsets:
            warning = self._subset(names).warning
            return (warning,) if warning else ()
        present = set(names)
        optional = set(self.reference.optional_regions if self.reference else ())
        measured = {region for column in given for region in column.further_regions}
        if lacking := [region for region in self.needed_regions if region not in measured | optional]:
            where = listed(self.needed_sequences)
            raise ModelError(
                f"This model needs the {lacking[0]} region on {where}, as all its training patients had it."
            )
        self.require_inputs(sequences={column.sequence for column in given}, clinical=present)
        imaging = [column for column in self.used if not column.clinical and column.name != SITE]
        gaps = [column.name for column in imaging if column.name not in present]
        unforeseen = [c.name for c in imaging if c.name in gaps and optional.isdisjoint(c.further_regions)]
        fills = any(isinstance(step, Impute) for step in self.pipeline.steps)
        if len(unforeseen) > (_MAX_FILLED * len(imaging) if fills else 0):
            raise ModelError(f"This model needs a value for {listed(unforeseen)}.")
        said = [f"There is no value for {listed(gaps)}. A typical training value stands in."] if gaps else []
        for column in self.pipeline.inputs:
            if column.name == SITE and SITE not in present:
                said.append(
                    f"The model corrects for the sites {listed(column.levels)}. This patient's site is not given as"
                    " one of them, so the features are uncorrected and the validation may not hold."
                )
        return tuple(said)

    def out_of_range(self, row: Floats) -> OutOfRange | None:
        """Say why a coded row is unlike the training patients of every class, or give None where it is like some."""
        if self.reference is None:
            return None
        # A patient without a region is judged on the others.
        lacks_region = any(self.pipeline.inputs[i].further_regions for i in np.flatnonzero(np.isnan(row)))
        min_share = 0 if self.subsets or lacks_region else MIN_SHARE_PRESENT
        return self.reference.out_of_range(row, self.pipeline.names, min_share)

    def shown(self, probabilities: Mapping[str, float]) -> dict[str, float]:
        """Give the probabilities to show. What exceeds `max_shown` goes in equal parts to the other classes."""
        top = max(probabilities, key=probabilities.__getitem__)
        others = [label for label in probabilities if label != top and self.prior.get(label, 1)]
        excess = max(probabilities[top] - self.max_shown, 0)
        changes = {top: -excess} | {label: excess / len(others) for label in others}
        return {label: p + changes.get(label, 0) for label, p in probabilities.items()}

    def completed(self, row: Floats) -> Floats:
        """Put a harmless value in a coded row for each input that cannot change the probabilities."""
        if self.reference is None or self.subsets:
            return row
        keep = [*self.reference.used, *(i for i, name in enumerate(self.pipeline.names) if name == SITE)]
        full = self.reference.typical([0])
        full[keep] = row[keep]
        return full

    def row_probabilities(self, row: Floats) -> Floats:
        """Give the probabilities of a coded row, whether or not it is in range."""
        x = self.completed(row)[None]
        with np.errstate(all="ignore"):
            probabilities, columns = self.pipeline.probabilities(x)[0], self.pipeline.transform(x)
        # A tree would send a NaN down one side and give an answer, and a discriminant would take it as missing.
        given = columns[~np.isnan(x)] if self.subsets else columns
        if not (np.isfinite(probabilities).all() and np.isfinite(given).all()):
            raise ModelError("The model cannot take these values: one is too large, or must be positive and is not.")
        return probabilities

    def check(self) -> None:
        """Raise ValueError, naming the fault, unless the model's parts fit together and give probabilities."""
        pipeline, classes = self.pipeline, len(self.classes)
        require(classes >= 2 and len(self.counts) == classes, "its classes and their counts differ")
        require(self.threshold is None or (classes == 2 and 0 <= self.threshold <= 1), "its threshold is impossible")
        for validation in (self.validation, *(subset.validation for subset in self.subsets)):
            require(not any(map(math.isinf, validation.figures.values())), "a figure of its validation is infinite")
        if recipe := self.recipe:
            settings = filter(None, (recipe.radiomics, recipe.directional))
            require(recipe.version >= 1 and all(one.is_possible for one in settings), "its recipe is impossible")
        require(0.5 < self.max_shown <= 1, "its highest probability is impossible")
        require(not self.prior or list(self.prior) == list(self.classes), "its prior and its classes differ")
        self.scope.check()
        pipeline.check(classes)
        if self.reference:
            self.reference.check(pipeline.names, classes)
        if self.subsets:
            self._check_subsets()
        if self.nomogram:
            Points(self.nomogram, pipeline).check()
        for score in self.extras.values():
            score.check()
        with np.errstate(all="ignore"):
            probe = self.reference.typical(range(classes)) if self.reference else np.full(len(pipeline.inputs), 0.5)
            probabilities = pipeline.probabilities(probe[None])
        require((probabilities >= 0).all() and abs(probabilities.sum() - 1) < 1e-6, "it does not give probabilities")

    def _check_subsets(self) -> None:
        """A missing input must reach the predictor as missing, and the predictor must be able to do without it."""
        keeps_gaps = all(isinstance(step, Log | Standardize) for step in self.pipeline.steps)
        marginalizes = keeps_gaps and isinstance(self.pipeline.predictor, GaussianDiscriminant)
        require(marginalizes and self.reference, "it has subsets of inputs, and cannot do without any")
        for subset in self.subsets:
            fits = set(subset.inputs) <= set(self.pipeline.names) and 0 < subset.range_limit < math.inf
            require(fits, "a subset does not fit its inputs")
