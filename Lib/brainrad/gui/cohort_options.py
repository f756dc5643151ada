"""The folded options of the Cohort tab. Their names are those of the command's options."""

from collections.abc import Callable

from slicer.i18n import tr as _

from brainrad.gui.fields import Fields
from brainrad.studies.search import CLASSIFIERS, KEEP_ROWS
from brainrad.studies.study import Study


def matching_options(changed: Callable[[str], object]) -> Fields:
    fields = Fields(changed)
    fields.text("id", _("Patient column:"), "patient", _("The column of the labels that names the patient."))
    fields.text("label", _("Label column:"), "label", _("The column of the labels that holds the diagnosis."))
    return fields


def extraction_options(study: Study, changed: Callable[[str], object]) -> Fields:
    fields, by_name = Fields(changed), _("Found by its name")
    segments = _("A segment's name or label value, or several joined by commas, such as 1,4.")
    fields.text("tumor_segment", _("Tumor segment:"), by_name, segments)
    if study.recipe.ratios:
        fields.text("parenchyma_segment", _("Parenchyma segment:"), by_name, segments)
    fields.text(
        "tumor_includes",
        _("Tumor includes:"),
        study.recipe.tumor_includes,
        _("What your outlines include. The model records it, and shows it wherever it is result."),
    )
    sequences = {"": _("Automatic")} | {name: name for name in study.recipe.sequences}
    fields.choice("drawn_on", _("Drawn on:"), sequences, _("The sequence that the masks were drawn on."))
    fields.choice(
        "align",
        _("Motion:"),
        {"": _("Correct it"), "never": _("Trust the headers")},
        _("Where a patient moved between sequences, the outline is moved to match."),
    )
    fields.text(
        "params",
        _("PyRadiomics parameters:"),
        _("None"),
        _("The path of a PyRadiomics parameter file. It needs the SlicerRadiomics extension."),
    )
    if not study.recipe.radiomics:
        fields.check(
            "radiomics", _("Add the PyRadiomics features"), _("107 more candidate features for each sequence.")
        )
    else:
        fields.check(
            "stability",
            _("Test stability under small changes of the masks"),
            _("With one reader, this stands in for the agreement between readers. It is slower."),
        )
    if study.paper_recipe != study.recipe:
        fields.check(
            "paper", _("Measure with the paper's own settings"), _("Its gray levels depend on the scanner's units.")
        )
    return fields


def training_options(study: Study, changed: Callable[[str], object]) -> Fields:
    fields = Fields(changed)
    fields.choice("search", _("Search:"), {"": _("Quick"), "full": _("Full")}, _("How many pipelines to compare."))
    tried = dict.fromkeys(candidate.classifier for candidate in study.full.candidates)
    rows = _("{name} (its file holds patients' features)")
    titles = {name: rows.format(name=CLASSIFIERS[name]) if name in KEEP_ROWS else CLASSIFIERS[name] for name in tried}
    fields.choice("classifier", _("Classifier:"), {"": _("Automatic"), **titles}, _("The classifier to deploy."))
    fields.text("id", _("Patient column:"), "patient", _("For a feature table from another program."))
    fields.text("label", _("Label column:"), "label", _("For a feature table from another program."))
    fields.text("positive", _("Positive label:"), _("Automatic"), _("Which of two labels is the positive class."))
    fields.text("seed", _("Seed:"), "0", _("The same seed gives the same result."))
    fields.check("combat", _("Harmonize sites with ComBat"), _("Needs a site column. It is fitted inside the folds."))
    fields.check("paper", _("Add the paper's own analysis"), _("It is marked optimistic, and takes longer."))
    return fields
