"""The exception that a failed call raises."""

from __future__ import annotations

from typing import Any


class EtudeError(Exception):
    """What a failed call raises. `code` is stable; `message` and `hint` are for people."""

    __module__ = "etude"

    def __init__(
        self, code: str, message: str, *, hint: str | None = None, value: Any = None
    ) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message
        self.hint = hint
        self.value = value
        self.moved = False
        self.candidates: list[Any] | None = None
        # As the bridge told it, with the call's place and step.
        self._reported: dict[str, Any] | None = None

    def __str__(self) -> str:
        return f"{self.code}: {self.message}" + (f" {self.hint}" if self.hint else "")


def suggest(given: str, choices: list[str]) -> str:
    """The next step after a name that is not among the choices."""
    nearest = nearest_to(given, choices)
    if nearest:
        return f'Did you mean "{nearest}"?'
    return f"Choose from: {', '.join(choices)}." if choices else "There are none to choose from."


def nearest_to(given: str, choices: list[str]) -> str | None:
    import difflib

    plain = {choice.lower().replace("_", ""): choice for choice in choices}
    matches = difflib.get_close_matches(given.lower().replace("_", ""), plain, 1, 0.7)
    return plain[matches[0]] if matches else None
