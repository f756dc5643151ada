"""Work that must not freeze the window: short jobs on a thread or in turns, and cohort jobs in a worker process."""

import logging
import time
from collections.abc import Callable, Iterator
from concurrent import futures
from contextlib import contextmanager
from typing import Any

import qt
from slicer.i18n import tr as _

from brainrad.cli.jobs import Job
from brainrad.core.errors import BrainradError, explain_lack_of_memory
from brainrad.core.packages import explain_missing_packages
from brainrad.gui.widgets import Notice, button, column, label, reveal, row, soon
from brainrad.scene.turns import T, Turns
from brainrad.scene.worker import Worker

_SLICE_SECONDS = 0.02
# Between two turns, so that the views are drawn in a turn of their own.
_PAUSE_MS = 10
# Matplotlib's settings are global, so one thread does all drawing.
_DRAWING = futures.ThreadPoolExecutor(1, "brainrad")


class Background:
    """One piece of work at a time, which any later piece replaces."""

    def __init__(self, failed: Callable[[Exception], object], *, draws: bool = False) -> None:
        self._failed = failed
        self._pool = _DRAWING if draws else futures.ThreadPoolExecutor(1, "brainrad")
        self._pending: list[futures.Future[Any]] = []
        self._done: Callable[[Any], object] | None = None
        self._turns: Turns[object] | None = None
        self._timer, self._next_turn = qt.QTimer(), soon(self._take_turn, _PAUSE_MS)
        self._timer.connect("timeout()", self._poll)

    @property
    def busy(self) -> bool:
        """Whether work is waiting to go on. It is not during one of its own turns."""
        return self._done is not None or bool(self._next_turn.active)

    def run(self, function: Callable[[], T], done: Callable[[T], object]) -> None:
        """Run a function that touches no node and no widget on a thread, and give its result to `done`."""
        self.drop()
        self._pending.append(self._pool.submit(function))
        self._done = done
        self._timer.start(0)

    def in_turns(self, turns: Turns[object], *, now: bool = False) -> None:
        """Take the turns as the event loop comes round. With `now`, the first is taken before this returns."""
        self.drop()
        self._turns = turns
        if now:
            self._take_turn()
        else:
            self._next_turn.start()

    def drop(self) -> None:
        """Deliver nothing and take no more turns. A function that has started still runs to its end."""
        self._pending = [future for future in self._pending if not future.cancel()]
        self._done = self._turns = None
        self._next_turn.stop()

    def close(self) -> None:
        self.drop()
        self._timer.stop()
        futures.wait(self._pending)

    def _poll(self) -> None:
        # Slicer's event loop holds the interpreter's lock, so other threads run only while this one waits.
        if futures.wait(self._pending, _SLICE_SECONDS).not_done:
            return
        self._timer.stop()
        pending, self._pending, done, self._done = self._pending, [], self._done, None
        if done:
            with self._reporting():
                done(pending[-1].result())

    def _take_turn(self) -> None:
        """Join turns that are short. The work may drop or replace itself."""
        turns, end = self._turns, time.monotonic() + _SLICE_SECONDS
        with self._reporting():
            for _turn in turns or ():
                if turns is not self._turns:
                    return
                if time.monotonic() > end:
                    self._next_turn.start()
                    return

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            with explain_missing_packages(), explain_lack_of_memory():
                yield
        except BrainradError as error:
            self._failed(error)
        except Exception as error:
            logging.exception("BrainTumorRadiomics failed")
            self._failed(
                BrainradError(_("Unexpected {error}. The application log has the details.").format(error=repr(error)))
            )


class JobBar:
    """One job at a time, with its progress, the time left and a Cancel that ends every process."""

    def __init__(self, notice: Notice, changed: Callable[[], object]) -> None:
        self.worker: Worker | None = None
        self._notice, self._changed = notice, changed
        self._done: Callable[[Worker], object] = print
        self.bar, self.line = qt.QProgressBar(), label()
        self.bar.textVisible = False
        self.cancel = button(_("Cancel"), _("Stop the job. Patients already measured are remembered."), self.stop)
        self.widget = column(row(self.bar, self.cancel), self.line)
        self.widget.hide()
        self._timer = qt.QTimer()
        self._timer.connect("timeout()", self._poll)

    def start(self, job: Job, done: Callable[[Worker], object]) -> None:
        self.worker, self._done = Worker(job), done
        self._notice.say("")
        self.bar.setRange(0, 0)
        self.line.text = _("Starting...")
        self.widget.show()
        reveal(self.widget)
        self._timer.start(100)
        self._changed()

    def stop(self) -> None:
        if self.worker:
            self.line.text = _("Stopping...")
            self.worker.cancel()

    def close(self) -> None:
        self._timer.stop()
        if self.worker:
            self.worker.cancel()
            self.worker.wait()
            self.worker = None

    def _poll(self) -> None:
        worker = self.worker
        if worker and not worker.poll():
            if (progress := worker.progress) and not worker.canceled:
                # A finished stage says nothing of how long the next will take to report.
                self.bar.setRange(0, progress.total if progress.done < progress.total else 0)
                self.bar.value, self.line.text = progress.done, str(progress)
            return
        self._timer.stop()
        self.worker = None
        self.widget.hide()
        with self._notice.catching():
            if worker and worker.canceled:
                self._notice.say(_("Canceled."))
            elif worker:
                worker.check()
                self._done(worker)
        self._changed()
