"""Checks of what a program passes in. Each gives the value in its stored form, or ValueError."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping
from typing import Any, NoReturn

from etude.aspire._array import plain, read_only, shape_of


class ReadOnlyDict(dict[str, Any]):
    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise TypeError("This mapping is read-only: change a dict() of it.")

    __setitem__ = __delitem__ = __ior__ = _refuse
    clear = pop = popitem = setdefault = update = _refuse


def text(value: Any, name: str) -> str:
    if isinstance(value, str) and value.strip():
        return value.strip()
    raise ValueError(f"{name} is {value!r}: expected some text.")


def choice(value: Any, name: str, choices: Collection[str]) -> str:
    if isinstance(value, str) and value in choices:
        return value
    raise ValueError(f"{name} is {value!r}: choose from {', '.join(map(repr, choices))}.")


def number(value: Any, name: str) -> float:
    try:
        if not isinstance(value, (bool, str)) and math.isfinite(value):
            return float(value)
    except TypeError:
        pass
    raise ValueError(f"{name} is {value!r}: expected a finite number.")


def positive(value: Any, name: str) -> float:
    if number(value, name) > 0:
        return float(value)
    raise ValueError(f"{name} is {value!r}: expected more than 0.")


def fraction(value: Any, name: str) -> float:
    if 0 <= number(value, name) <= 1:
        return float(value)
    raise ValueError(f"{name} is {value!r}: expected 0 to 1.")


def count(value: Any, name: str) -> int:
    if type(plain(value)) is int and value > 0:
        return int(value)
    raise ValueError(f"{name} is {value!r}: expected a whole number above 0.")


def instance(value: Any, name: str, *kinds: type) -> Any:
    if isinstance(value, kinds):
        return value
    expected = " or ".join(kind.__name__ for kind in kinds)
    raise ValueError(f"{name} is of type {type(value).__name__}: expected {expected}.")


def numbers(value: Any, name: str, *shape: int | None) -> Any:
    """None in the shape stands for any length but 0."""

    def read(part: Any, depth: int) -> Any:
        if depth == len(shape):
            return number(part, f"A value of {name}")
        part = plain(part)
        if not isinstance(part, (list, tuple)) or len(part) != (shape[depth] or len(part) or 1):
            expected = str(shape).replace("None", "N")
            raise ValueError(f"{name} has shape {shape_of(plain(value))}: expected {expected}.")
        return [read(item, depth + 1) for item in part]

    return read_only(read(value, 0))


def by_arm(value: Any, name: str, arms: Collection[str] | None = None) -> ReadOnlyDict:
    """With `arms`, it must name exactly those."""
    if not instance(value, name, Mapping):
        raise ValueError(f"{name} names no arm.")
    entries = ReadOnlyDict({text(arm, f"An arm of {name}"): it for arm, it in value.items()})
    if arms is not None and set(entries) != set(arms):
        raise ValueError(f"{name} names {', '.join(entries)}: expected {' and '.join(arms)}.")
    return entries
