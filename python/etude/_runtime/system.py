"""What differs between operating systems: ending a run's processes, and capping its memory."""

from __future__ import annotations

import contextlib
import os
import signal
import struct
import sys
import threading
import time
from collections.abc import Callable
from typing import Any

try:
    import ctypes

    LIBC: Any = None if sys.platform == "win32" else ctypes.CDLL(None)
except (ImportError, OSError):  # Some builds of Python lack ctypes.
    LIBC = None

PR_SET_PDEATHSIG, PR_SET_DUMPABLE, PR_SET_CHILD_SUBREAPER = 1, 4, 36


def prctl(option: int, value: int) -> None:
    if LIBC and sys.platform == "linux":
        LIBC.prctl(option, ctypes.c_ulong(value), 0, 0, 0)


def become_supervisor(is_confined: bool) -> None:
    prctl(PR_SET_CHILD_SUBREAPER, 1)
    if is_confined:
        prctl(PR_SET_DUMPABLE, 0)  # One run must not write to the memory that the next starts from.


def become_run() -> None:
    import resource

    os.setsid()
    prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def adopted_children() -> list[int]:
    try:
        with open(f"/proc/self/task/{os.getpid()}/children") as listing:
            return [int(pid) for pid in listing.read().split()]
    except OSError:
        return []


def end_descendants(run: int, is_confined: bool, is_running: bool) -> None:
    """The run's process group and, on Linux, those that left it."""
    # As the first process of the sandbox, -1 reaches the sandbox's processes and no others.
    everyone = [-1] if is_confined and os.getpid() == 1 else []
    pids = [-run, *([run] if is_running else []), *everyone]
    while pids:
        for pid in pids:
            with contextlib.suppress(OSError):
                os.kill(pid, signal.SIGKILL)
        for pid in pids:
            with contextlib.suppress(OSError):
                while os.waitpid(pid, 0):
                    pass
        pids = adopted_children()


def flush_native_output() -> None:
    if LIBC:
        LIBC.fflush(None)


def cap_memory(cap_bytes: int, on_excess: Callable[[], None]) -> None:
    """Beyond the cap, allocating raises MemoryError; on macOS `on_excess` is called instead."""
    if sys.platform == "win32":
        return join_windows_job(cap_bytes)
    import resource

    if sys.platform == "linux":
        # Not the address space, of which GPU libraries reserve far more than they use.
        hard = resource.getrlimit(resource.RLIMIT_DATA)[1]
        limit = cap_bytes if hard == resource.RLIM_INFINITY else min(cap_bytes, hard)
        return resource.setrlimit(resource.RLIMIT_DATA, (limit, limit))

    def poll() -> None:
        unit_bytes = 1 if sys.platform == "darwin" else 1024
        while resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit_bytes < cap_bytes:
            time.sleep(0.05)
        on_excess()

    threading.Thread(target=poll, daemon=True).start()


def join_windows_job(cap_bytes: int) -> None:
    """A job object caps the memory, and ends the run's children when its handle closes with us."""
    if sys.platform == "win32":
        process_memory, kill_on_close, extended_limits = 0x100, 0x2000, 9
        # JOBOBJECT_EXTENDED_LIMIT_INFORMATION: basic limits, I/O counters, memory limits.
        fields = [0, 0, process_memory | kill_on_close, *[0] * 12, cap_bytes, 0, 0, 0]
        limits = struct.pack("qqINNINII6Q4N", *fields)
        kernel = ctypes.WinDLL("kernel32")
        kernel.CreateJobObjectW.restype = ctypes.c_void_p
        job = ctypes.c_void_p(kernel.CreateJobObjectW(None, None))
        kernel.SetInformationJobObject(job, extended_limits, limits, len(limits))
        kernel.AssignProcessToJobObject(job, ctypes.c_void_p(-1))
