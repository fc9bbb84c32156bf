"""Between the bridge's JSON and what a policy holds: result objects, and arrays or lists."""

from __future__ import annotations

import array
import binascii
import functools
import importlib
import json
import math
import os
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar

from etude._runtime.errors import suggest

with open(os.path.join(os.path.dirname(__file__), "..", "api.json"), encoding="utf-8") as _file:
    DESCRIPTION: dict[str, Any] = json.load(_file)

# The fields and options whose names differ in Python.
WIRE_NAMES: dict[str, str] = DESCRIPTION["names"]
PYTHON_NAMES = {wire: name for name, wire in WIRE_NAMES.items()}

# How policy/codec.ts spells what JSON cannot hold.
TAG = "\x01etude:"
ABSENT = TAG + "undefined"
MAX_DEPTH = 32


@functools.cache
def numpy() -> Any:
    """The module, or None where it is not installed."""
    try:
        return importlib.import_module("numpy")
    except ImportError:
        return None


class Result:
    """What a call returns. Its fields can be read as attributes or by key."""

    # By field, as in api.json.
    _shapes: ClassVar[dict[str, Any]] = {}

    def __init__(self, *values: Any, **fields: Any) -> None:
        given = dict(zip(self._shapes, values), **fields)
        if len(given) != len(values) + len(fields) or not given.keys() <= self._shapes.keys():
            raise TypeError(f"{type(self).__name__} takes {', '.join(self._shapes)}, once each.")
        self.__dict__.update({name: given.get(name) for name in self._shapes})

    def __getattr__(self, name: str) -> Any:
        hint = "" if name.startswith("_") else f" {suggest(name, list(self._shapes))}"
        raise AttributeError(f'{type(self).__name__} has no "{name}".{hint}')

    def __getitem__(self, name: str) -> Any:
        if not isinstance(name, str):
            raise TypeError(f"{type(self).__name__} is no list: it has {', '.join(self._shapes)}.")
        return self.__dict__[name]

    def __contains__(self, name: str) -> bool:
        return name in self.__dict__

    def keys(self) -> Iterable[str]:
        return self.__dict__.keys()

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and bool(to_wire(self) == to_wire(other))

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={value!r}" for name, value in self.__dict__.items())
        return f"{type(self).__name__}({fields})"


CLASSES: dict[str, type[Result]] = {
    name: type(name, (Result,), {"_shapes": shapes, "__module__": "etude"})
    for name, shapes in DESCRIPTION["classes"].items()
}


def to_wire(value: Any, depth: int = 0) -> Any:
    """Plain JSON. Raises TypeError for what is not data."""
    if value is None or isinstance(value, (bool, int)):
        return value
    if isinstance(value, float):
        if math.isfinite(value):
            return value + 0.0  # A TypeScript policy's -0 arrives as 0, too.
        return TAG + json.dumps(value)
    if isinstance(value, str):
        return f'{TAG}"{value}' if value.startswith(TAG) else value
    if depth > MAX_DEPTH:
        raise TypeError("they contain themselves, or are nested too deeply")
    if isinstance(value, (Result, Mapping)):
        fields = vars(value) if isinstance(value, Result) else value
        return {
            WIRE_NAMES.get(key, str(key)): to_wire(item, depth + 1)
            for key, item in fields.items()
            if item is not None
        }
    if hasattr(value, "tolist"):
        return to_wire(value.tolist(), depth + 1)
    if isinstance(value, Iterable):
        return [to_wire(item, depth + 1) for item in value]
    if callable(value):
        return "[function]"
    if hasattr(value, "__dict__"):
        return to_wire(vars(value), depth + 1)
    raise TypeError(f"one is of type {type(value).__name__}")


def unpack(packed: dict[str, Any]) -> Any:
    """A large array, which crosses as bytes. Without NumPy it becomes nested lists."""
    data = bytearray(binascii.a2b_base64(packed["$bytes"]))
    np = numpy()
    if np:
        return np.frombuffer(data, packed["type"]).reshape(packed["shape"])
    items: list[Any] = array.array("f" if packed["type"] == "float32" else "B", data).tolist()
    if packed["type"] == "bool":
        items = [bool(item) for item in items]
    for length in reversed(packed["shape"][1:]):
        items = [items[start : start + length] for start in range(0, len(items), length)]
    return items


def from_wire(value: Any, shape: Any) -> Any:
    """`shape` is from api.json: a class's name, or what an array, list or record holds."""
    if isinstance(value, dict) and "$bytes" in value:
        return unpack(value)
    if shape is None or not isinstance(value, (dict, list)):
        return value
    if isinstance(shape, str):
        kind = CLASSES[shape]
        result = kind.__new__(kind)
        for name, inner in kind._shapes.items():
            result.__dict__[name] = from_wire(dict(value).get(WIRE_NAMES.get(name, name)), inner)
        return result
    if isinstance(value, dict):
        return {key: from_wire(item, shape["record"]) for key, item in value.items()}
    if "list" in shape:
        return [from_wire(item, shape["list"]) for item in value]
    np = numpy()
    if not np:
        return value
    numbers = np.array(value, shape["array"])
    return numbers.reshape(-1, shape["columns"]) if "columns" in shape else numbers
