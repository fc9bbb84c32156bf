"""The conditions that are tested while time passes."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any, NamedTuple

from etude._runtime.values import from_wire


class Watch(NamedTuple):
    name: str
    arm: str | None
    condition: Callable[..., Any]
    # How many of (state, arms) the condition takes.
    arity: int


def arity_of(condition: Callable[..., Any]) -> int:
    """A parameter with a default is the policy's own, as in `lambda state, limit=limit:`."""
    try:
        parameters = inspect.signature(condition).parameters.values()
    except ValueError:
        return 1
    return sum(it.default is it.empty and it.kind != it.VAR_KEYWORD for it in parameters)


class Watches:
    def __init__(self) -> None:
        self.active: dict[object, Watch] = {}
        self.checking: Watch | None = None

    def add(self, name: str, condition: Callable[..., Any], arm: str | None) -> Callable[[], None]:
        """Gives the function that stops it."""
        key = object()
        self.active[key] = Watch(name, arm, condition, arity_of(condition))

        def stop() -> None:
            self.active.pop(key, None)

        return stop

    def check(self, states: dict[str, Any]) -> dict[str, Any]:
        """Only the oldest true one fires. The others keep watching, so the policy hears of each."""
        arms = from_wire(states, {"record": "RobotState"})
        for key, watch in list(self.active.items()):
            self.checking = watch
            holds = bool(
                watch.condition(*(arms[watch.arm or next(iter(arms))], arms)[: watch.arity])
            )
            self.checking = None
            if holds:
                self.active.pop(key, None)
                fired = {"name": watch.name, **({"arm": watch.arm} if watch.arm else {})}
                return {"remaining": len(self.active), "fired": fired}
        return {"remaining": len(self.active)}
