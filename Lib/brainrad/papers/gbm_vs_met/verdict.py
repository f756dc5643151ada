"""Whether wavelets helped: the whole search against the same search without them, on the same outer folds.

The best of many wavelet cells beats a plain classifier by chance alone. Here each search chooses without the patients
that it is scored on, so that trying more earns it nothing.
"""

from typing import Any

from brainrad.charts.cells import p_phrase
from brainrad.studies.search import WAVELET_BANKS
from brainrad.training.run import TrainingRun
from brainrad.training.screening import SIGNIFICANT


def _sentence(after: float, before: float, p: float | None, chosen: int) -> str:
    figures = f"its AUC was {after:.2f} with them on offer and {before:.2f} without"
    if p is not None:
        figures += f" ({p_phrase(p)})"
    if not chosen:
        figures = "no outer fold chose them"
    verdict = "Wavelets did not help"
    if after > before:
        verdict = "Wavelets helped" if p is not None and p < SIGNIFICANT else "Wavelets were not shown to help"
    return f"{verdict} on this cohort beyond what the search alone gives: {figures}."


def wavelet_verdict(run: TrainingRun) -> dict[str, Any]:
    """The verdict as metrics.json holds it. `helped` is None where the run cannot say."""
    plain = [candidate for candidate in run.candidates.eligible if candidate.features not in WAVELET_BANKS]
    if len(plain) == len(run.candidates.eligible):
        offered = any(candidate.features in WAVELET_BANKS for candidate in run.candidates.compared)
        why = "the named classifier takes none" if offered else "they need two or more sequences, named by their prefix"
        return {"sentence": f"This run cannot say whether wavelets help, since {why}.", "helped": None}
    with_them, without = run.predictions["train"], run.predictions_among(plain)
    after, before = with_them.fold_aucs(), without.fold_aucs()
    p = with_them.fold_test(after - before)
    chosen = sum(outer.choice.candidate not in plain for outer in run.nested.outer_folds)
    return {
        "sentence": _sentence(after.mean(), before.mean(), p, chosen),
        "helped": bool(after.mean() > before.mean() and p is not None and p < SIGNIFICANT),
        "auc_with": float(after.mean()),
        "auc_without": float(before.mean()),
        "p": p,
        "folds_that_chose_a_wavelet": chosen,
    }
