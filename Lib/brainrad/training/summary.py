"""The few sentences that a model stores about itself, made from its figures."""

from collections import Counter
from collections.abc import Mapping

from brainrad.charts.cells import p_phrase
from brainrad.core.text import listed
from brainrad.stats.predictions import Predictions
from brainrad.studies.search import FEATURES
from brainrad.training.search import SearchResult
from brainrad.training.sites import SiteCheck

_NO_EXTERNAL = "It has not been tested on an external cohort, where it may do worse."


def patient_count(count: int) -> str:
    return "1 patient" if count == 1 else f"{count} patients"


def head_count(labels: list[str], classes: Mapping[str, str]) -> str:
    """Count the patients by class, as in "91 patients (46 metastasis, 45 glioblastoma)"."""
    counts = Counter(labels)
    # A count beside a bare code, as in "46 0", would not read.
    parts = (
        f"{counts[key]} {name if name != key else f'labelled {key}'}" for key, name in classes.items() if counts[key]
    )
    return f"{patient_count(len(labels))} ({', '.join(parts)})"


def baseline_words(search: SearchResult) -> str:
    return listed([f"{auc.value:.2f} for {FEATURES[name]} alone" for name, auc in search.baselines.items()])


def held_out_words(key: str, predictions: Predictions) -> str:
    auc = predictions.auc()
    figure = f"AUC was {auc}" if auc else f"accuracy was {predictions.metrics()['accuracy']:.2f}"
    return f"the {figure} in the {key} test of {patient_count(len(predictions))}"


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
    patients = head_count([list(data.classes)[k] for k in data.y], data.classes)
    chosen = f", as the best of {eligible} pipelines" if eligible > 1 else ""
    return f"The {search.nested.choice.candidate.title} was trained on {patients}{chosen}."


def validation_summary(search: SearchResult) -> str:
    """Say how well it does."""
    words = f"In nested cross-validation the AUC was {search.estimate}"
    if search.estimate.low <= 0.5:
        words += ", which does not show that it beats chance"
    elif search.candidates.baselines:
        words += f", against {baseline_words(search)}"
    # The first of the limits, which otherwise gives these figures, then speaks of the site.
    if search.sites and search.sites.confounded and search.cohorts.held_out:
        words += f"; on held-out patients {_held_out(search)}"
    return f"{words}."


def limits(search: SearchResult) -> tuple[str, ...]:
    """Say how far that carries, with what matters most first."""
    sites, sentences = search.sites, []
    if sites and sites.confounded:
        sentences.append(site_verdict(sites))
    elif search.cohorts.held_out:
        sentences.append(f"On held-out patients, {_held_out(search)}.")
    elif sites and sites.left_out is not None:
        sentences.append(f"At a site that was left out of training, the AUC averaged {sites.left_out:.2f}.")
    if "external" not in search.cohorts.held_out:
        sentences.append(_NO_EXTERNAL)
    return (*sentences, "Any other diagnosis is forced into one of the model's classes.")
