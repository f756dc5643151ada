"""The few sentences that a model stores about itself, made from its figures."""

import re
from collections import Counter
from collections.abc import Mapping

from brainrad.charts.cells import p_phrase
from brainrad.core.text import capitalized, counted, listed
from brainrad.stats.predictions import Predictions
from brainrad.studies.custom import CUSTOM
from brainrad.studies.search import FEATURES
from brainrad.training.search import SearchResult
from brainrad.training.sites import SiteCheck

NO_EXTERNAL = "It has not been tested on an external cohort, where it may do worse."
ONE_EXTERNAL = "With other scanners or patients than those that it was tested on, it may do worse."


def title(search: SearchResult) -> str:
    """The user's title or the study's. A paper's title goes only with the paper's classes."""
    study, classes = search.study, search.data.classes
    if given := (search.options.title or "").strip():
        return given
    if study.title != CUSTOM.title and (not study.citation or classes.keys() <= study.classes.keys()):
        return study.title
    # A code, as in "1 against 0", would not read.
    names = [name if re.search(r"[^\W\d_]{2}", name) else f"class {name}" for name in classes.values()]
    words = " against ".join(reversed(names)) if len(names) == 2 else listed(names)
    first = words.split()[0]
    return capitalized(words) if first.islower() else words


def head_count(labels: list[str], classes: Mapping[str, str], patients: int | None = None) -> str:
    """Count by class, as in "91 patients (46 metastasis, 45 glioblastoma)". Fewer `patients` make the rows lesions."""
    counts = Counter(labels)
    # A count beside a bare code, as in "46 0", would not read.
    parts = (
        f"{counts[key]} {name if name != key else f'labeled {key}'}" for key, name in classes.items() if counts[key]
    )
    if patients and patients < len(labels):
        return f"{counted(patients, 'patient')} with {len(labels)} lesions ({', '.join(parts)})"
    return f"{counted(len(labels), 'patient')} ({', '.join(parts)})"


def baseline_words(search: SearchResult) -> str:
    return listed([f"{auc.value:.2f} for {FEATURES[name]} alone" for name, auc in search.baselines.items()])


def held_out_words(key: str, predictions: Predictions) -> str:
    auc = predictions.auc()
    figure = f"AUC was {auc}" if auc else f"accuracy was {predictions.metrics()['accuracy']:.2f}"
    return f"the {figure} in the {key} test of {counted(predictions.patient_count, 'patient')}"


def _held_out(search: SearchResult) -> str:
    tests = (held_out_words(key, search.predictions[key]) for key in search.cohorts.held_out)
    return " and ".join(tests).replace(" and the AUC was", " and")


def site_verdict(sites: SiteCheck) -> str:
    alone = f"(AUC {sites.alone:.2f}, {p_phrase(sites.p)})"
    if not sites.confounded:
        return f"Site alone does not clearly predict the label {alone}."
    if sites.within is None:
        return (
            f"Site alone predicts the label {alone} and no site has two classes, "
            "so nothing shows that the model knows more than the site."
        )
    return (
        f"Site alone predicts the label {alone}, so the model may have learned the site: "
        f"among patients of the same site its AUC is {sites.within}."
    )


def provenance(search: SearchResult) -> str:
    """Say what was trained, and on whom."""
    data, eligible = search.data, len(search.candidates.eligible)
    patients = head_count([list(data.classes)[k] for k in data.y], data.classes, len(set(data.groups)))
    chosen = f", as the best of {eligible} pipelines" if eligible > 1 else ""
    return f"The {search.nested.choice.candidate.title} was trained on {patients}{chosen}."


def validation_summary(search: SearchResult) -> str:
    """Say how well it does."""
    words = f"In nested cross-validation the AUC was {search.estimate}"
    if search.estimate.low <= 0.5:
        words += ", which does not show that it beats chance"
    elif search.candidates.baselines:
        words += f", against {baseline_words(search)}"
    if search.cohorts.held_out:
        words += f"; on held-out patients {_held_out(search)}"
    elif search.sites and search.sites.left_out is not None and not search.sites.confounded:
        words += f"; at a site that was left out of training it averaged {search.sites.left_out:.2f}"
    return f"{words}."


def _held_out_limit(search: SearchResult, key: str) -> str:
    auc = search.predictions[key].auc()
    if auc and auc.high < search.estimate.value:
        return f"It did clearly worse in the {key} test than in cross-validation."
    return f"The {key} test does not show that it beats chance." if auc and auc.low <= 0.5 else ""


def limits(search: SearchResult) -> tuple[str, ...]:
    """Say how far that carries, with what matters most first."""
    sites, held_out = search.sites, search.cohorts.held_out
    sentences = (
        site_verdict(sites) if sites and sites.confounded else "",
        *(_held_out_limit(search, key) for key in held_out),
        ONE_EXTERNAL if "external" in held_out else NO_EXTERNAL,
        "Any other diagnosis is forced into one of the model's classes.",
    )
    return tuple(filter(None, sentences))
