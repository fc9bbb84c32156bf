"""The time that a policy may compute for between two robot calls."""

from __future__ import annotations

import faulthandler
import time


class Clock:
    """When it runs out, faulthandler prints the stacks and exits, even from within native code."""

    def __init__(self, budget_seconds: float) -> None:
        self._budget_seconds = budget_seconds
        self._left_seconds = budget_seconds
        self._since: float | None = None

    def run(self) -> None:
        self._since = time.monotonic()
        faulthandler.dump_traceback_later(max(self._left_seconds, 1e-3), exit=True, file=2)

    def pause(self) -> None:
        if self._since is not None:
            faulthandler.cancel_dump_traceback_later()
            self._left_seconds -= time.monotonic() - self._since
            self._since = None

    def refill(self) -> None:
        self._left_seconds = self._budget_seconds
        if self._since is not None:
            self.run()
