"""A process together with all that it starts, since PythonSlicer is only a launcher and a job has workers."""

import ctypes
import os
import signal
import subprocess
import sys
import weakref
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

if sys.platform == "win32":
    from ctypes.wintypes import DWORD, HANDLE

    _KERNEL = ctypes.WinDLL("kernel32", use_last_error=True)
    _KERNEL.CreateJobObjectW.restype = HANDLE
    _CREATE_SUSPENDED = 4
    # JobObjectBasicAccountingInformation is twelve words, of which one counts the running processes.
    _ACCOUNTING, _WORDS, _ACTIVE_PROCESSES = 1, 12, 10

    class ProcessTree(subprocess.Popen):
        """A job object, which unlike taskkill also reaches the children of a process that has crashed."""

        SECONDS_TO_DIE = 2.0

        def __init__(self, command: Sequence[str], **options: Any) -> None:
            # Suspended, so that it starts no child before it is in the job.
            super().__init__(command, creationflags=subprocess.CREATE_NO_WINDOW | _CREATE_SUSPENDED, **options)
            self._job, process = HANDLE(_KERNEL.CreateJobObjectW(None, None)), HANDLE(self._handle)
            weakref.finalize(self, _KERNEL.CloseHandle, self._job)
            if not _KERNEL.AssignProcessToJobObject(self._job, process):
                error = ctypes.WinError(ctypes.get_last_error())
                self.kill()
                raise error
            ctypes.WinDLL("ntdll").NtResumeProcess(process)

        def any_running(self) -> bool:
            counts = (DWORD * _WORDS)()
            _KERNEL.QueryInformationJobObject(self._job, _ACCOUNTING, counts, ctypes.sizeof(counts), None)
            return counts[_ACTIVE_PROCESSES] > 0

        def kill_all(self) -> None:
            _KERNEL.TerminateJobObject(self._job, 1)

        # Ctrl+C reaches only the processes of one's own console, and the application has none.
        interrupt_all = kill_all

else:

    class ProcessTree(subprocess.Popen):
        """A process group."""

        # Short, since a process that has ended still counts until somebody collects its status.
        SECONDS_TO_DIE = 0.1

        def __init__(self, command: Sequence[str], **options: Any) -> None:
            super().__init__(command, start_new_session=True, **options)

        def any_running(self) -> bool:
            return self._signal_all(0)

        def kill_all(self) -> None:
            self._signal_all(signal.SIGKILL)

        def interrupt_all(self) -> None:
            self._signal_all(signal.SIGINT)

        def _signal_all(self, number: int) -> bool:
            # macOS answers PermissionError for a group of processes that have already ended.
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.pid, number)
                return True
            return False
