"""What was done, in sentences for a paper. Each stands under the checklist topic that it answers."""

import numpy as np
import pandas as pd

from brainrad.core.case import EDEMA, ENHANCING
from brainrad.core.parameters import ImageType
from brainrad.core.recipe import PreprocessingSettings, Recipe
from brainrad.core.text import counted, listed
from brainrad.imaging.names import PERTURBED, split_reader
from brainrad.report.findings import Findings
from brainrad.stats.predictions import AUC_INTERVAL
from brainrad.studies.search import CLASSIFIERS, CLINICAL_MODEL, COMBINED_MODEL, WAVELET_BANKS
from brainrad.training import lasso
from brainrad.training.calibration import threshold_rule
from brainrad.training.classifiers import versions
from brainrad.training.folds import FOLDS
from brainrad.training.run import TrainingRun
from brainrad.training.screening import SIGNIFICANT


def software(classifiers: tuple[str, ...] = ()) -> str:
    return f"The software was {', '.join(f'{name} {version}' for name, version in versions(classifiers).items())}."


def _texture(name: str, texture: PreprocessingSettings) -> tuple[str, str]:
    spacing = " × ".join(f"{mm:g}" if mm else "native" for mm in texture.spacing or ())
    grid = f"resampled to {spacing} mm" if spacing else "not resampled"
    scale = "normalized on the head" if texture.normalize else "left in scanner units"
    bins = f"{texture.bin_count} bins" if texture.bin_count else f"bins {texture.bin_width:g} wide"
    return f"For the {name}, images were {scale} and {grid}.", f"The {name} used {bins}."


def _image_types(images: tuple[ImageType, ...]) -> str:
    def described(image: ImageType) -> str:
        if image.name == "LoG":
            return f"Laplacian of Gaussian (sigma {', '.join(f'{mm:g}' for mm in image.sigma)} mm)"
        return f"stationary wavelet ({image.wavelet})" if image.name == "Wavelet" else image.name

    return listed(map(described, images), len(images))


def recipe_sentences(recipe: Recipe | None) -> dict[str, str]:
    if recipe is None:
        return {}
    said = {"extraction": f"The tumor region was the {recipe.tumor_includes.removeprefix('the ')}."}
    if further := [*recipe.regions, *(f"a {mm} mm ring around the tumor, outside air and bone" for mm in recipe.rings)]:
        said["extraction"] += f" These further regions were measured alike: {'; '.join(further)}."
    if {EDEMA, ENHANCING} <= set(recipe.regions):
        said["extraction"] += " Where no enhancing region was drawn, it was taken as the part of the tumor that is"
        said["extraction"] += " brighter on T1CE than 90% of the edema."
    if recipe.contrasts:
        said["extraction"] += " Each pair of regions was compared by the log ratios of their volumes, major axes and"
        said["extraction"] += " interquartile ranges (IQR), and by the difference of their medians in IQRs."
    if recipe.ratios:
        said["extraction"] += " Ratios are the tumor's mean, on its slice of largest diameter, over the parenchyma's."
    if recipe.parameters:
        said["extraction"] += " The built-in engine computed the features of the PyRadiomics parameter file that the"
        said["extraction"] += f" model holds, on these image types: {_image_types(recipe.parameters.images)}."
    elif recipe.params:
        said["extraction"] += " PyRadiomics computed the features, with the parameter file that the model holds."
    elif recipe.radiomics:
        engine = "PyRadiomics" if recipe.engine == "pyradiomics" else "The built-in engine"
        said["extraction"] += f" {engine} computed the PyRadiomics set, with that package's defaults where not stated."
        if recipe.filters:
            said["extraction"] += f" It was also computed on these filtered images: {_image_types(recipe.filters)}."
    sets = {"PyRadiomics set": None if recipe.params else recipe.radiomics, "directional textures": recipe.directional}
    if textures := [_texture(name, texture) for name, texture in sets.items() if texture]:
        said["preprocessing"], said["discretization"] = map(" ".join, zip(*textures, strict=True))
    return said


def _data(run: TrainingRun) -> dict[str, str]:
    data, table = run.data, run.cohorts.table
    sources = [data.columns[column].source for column in data.having("ratio", "imaging")]
    said = {"features": f"There were {len(sources)} candidate imaging features."}
    if sequences := list(dict.fromkeys(s for i in sources if (s := data.inputs[i].sequence))):
        said["sequences"] = f"The sequences were {listed(sequences)}."
    if clinical := [one.name for one in data.inputs if one.name in table.clinical and one.clinical]:
        offered = not {CLINICAL_MODEL, COMBINED_MODEL}.isdisjoint(run.candidates.eligible)
        role = "were candidate predictors" if offered else "served only for comparison, and are not in the model"
        said["clinical"] = f"The clinical variables ({listed(clinical, 20)}) {role}."
    readings = [split_reader(name) for name in table.frame.get("reader", pd.Series()).dropna().unique()]
    if len(readers := {name for name, _ in readings} - {PERTURBED}) > 1:
        said["readers"] = f"There were {len(readers)} readers, and each patient's first reading was trained on."
    gaps = np.isnan(data.x[:, sorted({column.source for column in data.columns})])
    said["missing"] = "No value was missing."
    if gaps.any():
        rows = counted(gaps.any(axis=1).sum(), run.predictions["train"].unit)
        said["missing"] = (
            f"{gaps.sum()} values were missing, in {rows}. They were filled with the "
            "training folds' median, averaged with its neighbors, or for a category with its shares."
        )
    return said


def _steps(run: TrainingRun) -> dict[str, str]:
    search, features = run.settings.search, dict.fromkeys(candidate.features for candidate in run.candidates.compared)
    said = {"scaling": f"Features were z-scored{', ratios as logarithms' if run.data.having('ratio').size else ''}."}
    if run.settings.combat:
        said["harmonization"] = "ComBat (parametric empirical Bayes, no covariates) harmonized the sites first."
    if any(outer.split.selection for outer in run.nested.outer_folds):
        if run.data.readings:
            said["robustness"] = (
                f"Features had to exceed an ICC(2,1) of {search.icc:g} {listed(list(run.data.readings))}; "
                f"on all training patients, {len(run.fitter.stable)} were kept."
            )
            if "ratios" in features:
                said["robustness"] += " The pipelines on log ratios took every ratio."
        screens = search.mrmr and search.mrmr < len(run.data.having("ratio", "imaging"))
        screen = f"Of the {search.mrmr} features that mRMR ranked first, a" if screens else "A"
        said["selection"] = (
            f"{screen} LASSO logistic regression selected features at the penalty of least deviance in up to "
            f"{lasso.FOLDS} folds, or the first two on its path if that kept fewer."
        )
    if COMBINED_MODEL in run.candidates.compared:
        said["selection"] += (
            f" Clinical variables that differed between the classes (p < {SIGNIFICANT:g}) joined the out-of-fold "
            "rad-score in a logistic regression, which had a ridge penalty only where it had no finite fit without."
        )
    if banks := [name for name in features if name in WAVELET_BANKS]:
        said["filters"] = (
            f"The wavelet candidates ({listed(banks)}) summarized one level of a 2D transform of the selected "
            "features, arranged by sequence, in 36 numbers."
        )
        if len(banks) > search.banks_kept:
            kept = "bank" if search.banks_kept == 1 else f"{search.banks_kept} banks"
            said["filters"] += f" Slow classifiers ran on the {kept} where the fast ones did best."
    return said


def _validation(run: TrainingRun) -> dict[str, str]:
    candidates, choice = run.candidates, run.nested.choice
    names = list(dict.fromkeys(CLASSIFIERS[candidate.classifier] for candidate in candidates.compared))
    tuning = f"The {choice.candidate.title} was fixed beforehand as the one to deploy."
    if len(candidates.eligible) > 1:
        tuning = (
            f"Of {len(candidates.eligible)} eligible pipelines, the one of highest cross-validated AUC was deployed."
        )
    output = "Probabilities were calibrated on out-of-fold scores by Platt's method. " if choice.calibration else ""
    rule = threshold_rule(run.settings.sensitivity)
    call = "The likeliest class is called." if choice.threshold is None else f"The threshold {rule}."
    cohorts = listed(run.cohorts.held_out)
    held_out = f" The {cohorts} patients took no part in any of it." if cohorts else ""
    return {
        "algorithms": f"The candidates were: {listed(names, len(names))}.",
        "tuning": f"{tuning} The classifiers' settings were not tuned.",
        "imbalance": "Classes were not reweighted or resampled.",
        "threshold": output + call,
        "partition": (
            f"Performance was estimated by nested cross-validation, stratified and by patient ({FOLDS} folds; repeats: "
            f"{run.settings.search.repeats}; seed {run.settings.seed}). Every step above, with the choice of pipeline, "
            f"calibration and threshold, was repeated within each outer training set.{held_out}"
        ),
        "uncertainty": (
            f"The AUC is the mean over the outer folds. {AUC_INTERVAL} In cross-validation the variance was doubled, "
            "to allow for the variability of training."
        ),
    }


def describe_methods(run: TrainingRun) -> Findings:
    parts = (recipe_sentences(run.cohorts.table.recipe) | _data(run), _steps(run), _validation(run))
    return Findings(
        methods=tuple(" ".join(part.values()) for part in parts),
        evidence={topic: sentence for part in parts for topic, sentence in part.items()},
    )
