"""The paper's own order of steps: select on all patients first, then split them, for every cell of the grid."""

import hashlib
import time
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import numpy as np
from sklearn.model_selection import train_test_split

from brainrad.core.arrays import Array, Floats
from brainrad.core.errors import OutputError
from brainrad.core.files import new_file
from brainrad.core.parallel import run_all
from brainrad.core.progress import Progress
from brainrad.papers.gbm_vs_met.grid import DRAWN_REPEATS, WaveletGrid, measures, paper_cells
from brainrad.report.describe.methods import versions
from brainrad.studies.search import Candidate
from brainrad.training.candidates import choose_candidates
from brainrad.training.classifiers import fitting, new_classifier
from brainrad.training.fit import Fit, View
from brainrad.training.folds import FOLDS, assign_folds
from brainrad.training.run import TrainingRun

REPEATS = 100
TEST_SHARE = 0.3


def _score(task: tuple[Floats, Array], *, y: Array, classifiers: Sequence[str], seed: int) -> Floats:
    """Classifiers by test patients by classes."""
    x, test = task
    view = View(np.arange(x.shape[1]))
    with fitting():
        fits = (Fit(view, new_classifier(name, seed).fit(x[~test], y[~test])) for name in classifiers)
        return np.array([fit.probabilities(x[test]) for fit in fits])


@dataclass(frozen=True, eq=False, kw_only=True)
class _Job:
    """What the classifiers are given, under each kind of features."""

    inputs: dict[str, Floats]
    y: Array
    classifiers: tuple[str, ...]
    seed: int

    @property
    def cells(self) -> list[Candidate]:
        return [Candidate(features, name) for features in self.inputs for name in self.classifiers]

    @cached_property
    def key(self) -> str:
        """Of all that a repeat's result depends on."""
        arrays = [self.y, *self.inputs.values()]
        settings = repr((self.cells, self.seed, versions(), [x.shape for x in arrays]))
        return hashlib.sha256(b"".join([settings.encode(), *(x.tobytes() for x in arrays)])).hexdigest()

    def score(self, tests: Sequence[Array], stage: str, progress: Progress) -> list[Floats]:
        """For each mask of test patients: cells by those patients by classes."""
        work = partial(_score, y=self.y, classifiers=self.classifiers, seed=self.seed)
        done = run_all(work, [(x, test) for test in tests for x in self.inputs.values()], stage, progress)
        return [np.concatenate(done[i : i + len(self.inputs)]) for i in range(0, len(done), len(self.inputs))]

    def fold(self, repeat: int) -> Array:
        return assign_folds(self.y, FOLDS, (self.seed, repeat))

    def repeat(self, number: int, stage: str, progress: Progress) -> tuple[Floats, Floats]:
        """Cells by folds by measures, and the out-of-fold scores, if they will be drawn."""
        fold = self.fold(number)
        pieces = self.score([fold == k for k in range(FOLDS)], stage, progress)
        figures = np.stack([[measures(self.y[fold == k], s) for s in piece] for k, piece in enumerate(pieces)], axis=1)
        scores = np.concatenate(pieces, axis=1)[:, np.argsort(fold, kind="stable").argsort()]
        return figures, scores if number < DRAWN_REPEATS else np.empty(0)


def _load(path: Path) -> tuple[Floats, Floats] | None:
    """None where the file is absent or damaged, which its checksums show."""
    with suppress(OSError, EOFError, ValueError, KeyError, zipfile.BadZipFile), path.open("rb") as file:
        stored = np.load(file)
        return stored["figures"], stored["scores"]
    return None


def _store(path: Path, figures: Floats, scores: Floats) -> None:
    """A full or read-only disk costs only the time to fit again."""
    with suppress(OutputError), new_file(path, overwrite=True) as staged:
        np.savez(staged, figures=figures, scores=scores)


def _duration(seconds: float) -> str:
    return f"{seconds / 60:.0f} min" if seconds > 90 else f"{max(seconds, 1):.0f} s"


def _cross_validate(
    job: _Job, repeats: int, *, cache: Path | None, fold_seconds: float, progress: Progress
) -> WaveletGrid:
    """Each finished repeat goes to `cache`, where a stopped run finds it again."""
    paths = {r: cache / f"{job.key}-{r}.npz" for r in range(repeats)} if cache else {}
    found = {r: stored for r, path in paths.items() if (stored := _load(path))}
    missing, fits = [r for r in range(repeats) if r not in found], FOLDS * len(job.cells)
    resumed = f", {len(found)} of {repeats} repeats resumed" if found else ""
    stage = f"Paper's folds (about {_duration(len(missing) * FOLDS * fold_seconds)} in all{resumed})"

    def show(finished: int, _: str, done: int, total: int) -> None:
        progress(stage, finished * fits + done * fits // total, len(missing) * fits)

    for finished, r in enumerate(missing):
        found[r] = job.repeat(r, stage, partial(show, finished))
        if paths:
            _store(paths[r], *found[r])
    figures = np.concatenate([found[r][0] for r in range(repeats)], axis=1)
    drawn = np.stack([found[r][1] for r in range(min(repeats, DRAWN_REPEATS))], axis=1)
    folds, scores = (dict(zip(job.cells, values, strict=True)) for values in (figures, drawn))
    return WaveletGrid(
        y=job.y, folds=folds, scores=scores, assigned=np.array([job.fold(r) for r in range(drawn.shape[1])])
    )


@dataclass(frozen=True, eq=False, kw_only=True)
class Replication:
    """The repeated folds, and each cell's measures on the test part of the one 70/30 split."""

    grid: WaveletGrid
    repeats: int
    split: dict[Candidate, tuple[float, float, float]]
    tested: int


def replicate(run: TrainingRun, *, cache: Path | None, progress: Progress) -> Replication:
    """Every cell that the table can feed, whichever search the run made. Call it inside `workers`."""
    cells, y = paper_cells(choose_candidates(run.data, run.study.full).compared), run.data.y
    with fitting():
        inputs = {name: run.fitter.view(name).apply(run.fitter.z) for name in dict.fromkeys(c.features for c in cells)}
    job = _Job(
        inputs=inputs, y=y, classifiers=tuple(dict.fromkeys(c.classifier for c in cells)), seed=run.settings.seed
    )
    rows = np.arange(len(y))
    test = np.isin(rows, train_test_split(rows, test_size=TEST_SHARE, stratify=y, random_state=job.seed)[1])
    # The split costs what one fold does, on these very workers, and so times the rest.
    start = time.monotonic()
    (scores,) = job.score([test], "Paper's 70/30 split", progress)
    seconds, repeats = time.monotonic() - start, run.options.repeats or REPEATS
    return Replication(
        grid=_cross_validate(job, repeats, cache=cache, fold_seconds=seconds, progress=progress),
        repeats=repeats,
        split={cell: measures(y[test], each) for cell, each in zip(job.cells, scores, strict=True)},
        tested=int(test.sum()),
    )
