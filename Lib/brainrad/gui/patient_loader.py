"""Bring a patient into the scene: their files are read on a thread, and their nodes are added in turns."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from brainrad.cohort.cohort import CohortEntry
from brainrad.core.case import Case
from brainrad.core.options import RegionOptions
from brainrad.gui.tasks import Background
from brainrad.samples.patients import phantom_patient
from brainrad.scene.inputs import Inputs
from brainrad.scene.patients import EntryImages, add_entry, add_phantom, read_images
from brainrad.scene.turns import T, Turns
from brainrad.studies.study import Study


class PatientLoader:
    def __init__(
        self,
        scene: Any,
        *,
        begin: Callable[[], object],
        adopt: Callable[[Inputs], object],
        failed: Callable[[Exception], object],
    ) -> None:
        """`begin` is called before the first node is added, and `adopt` after the last."""
        self._scene, self._begin, self._adopt, self._failed = scene, begin, adopt, failed
        # The errors of a loading go to the tab that asked for it.
        self._report = failed
        self.reading, self.adding = Background(self._fail), Background(self._fail)

    @property
    def busy(self) -> bool:
        return self.reading.busy or self.adding.busy

    def load(
        self,
        study: Study,
        entry: CohortEntry,
        options: RegionOptions,
        *,
        done: Callable[[Sequence[str], Sequence[str]], object],
        failed: Callable[[Exception], object] | None = None,
    ) -> None:
        """`done` is told what could not be read, and which segments could not be chosen."""

        def add(images: EntryImages) -> Turns[None]:
            self._begin()
            yield
            inputs, unclear = yield from add_entry(self._scene, study, entry, options, images)
            self._adopt(inputs)
            done(images.problems, unclear)

        self.read(partial(read_images, entry, options), lambda images: self.adding.in_turns(add(images)), failed)

    def load_phantom(self, study: Study) -> None:
        def add(case: Case) -> Turns[None]:
            self._begin()
            self._adopt((yield from add_phantom(self._scene, study, case)))

        self.read(partial(phantom_patient, study, None, 1), lambda case: self.adding.in_turns(add(case)))

    def read(
        self,
        function: Callable[[], T],
        done: Callable[[T], object],
        failed: Callable[[Exception], object] | None = None,
    ) -> None:
        """Read on the thread, in place of any patient who is on their way."""
        self.drop()
        self._report = failed or self._failed
        self.reading.run(function, done)

    def drop(self) -> None:
        self.reading.drop()
        self.adding.drop()

    def _fail(self, error: Exception) -> None:
        self._report(error)
