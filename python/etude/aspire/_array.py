"""The little of NumPy that programs use on returned arrays, for an interpreter without it."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from typing import Any

from etude._runtime.values import numpy

MAX_SHOWN = 20


def shape_of(value: Any) -> tuple[int, ...]:
    if not isinstance(value, (list, tuple)):
        return ()
    return (len(value), *(shape_of(value[0]) if len(value) else ()))


def leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, (list, tuple)):
        for item in value:
            yield from leaves(item)
    else:
        yield value


def _nested(kind: type[Array], value: Any) -> Any:
    if not isinstance(value, (list, tuple)):
        return value
    is_row = len(value) == 0 or not isinstance(value[0], (list, tuple))
    return kind(value if is_row else [_nested(kind, item) for item in value])


def _broadcast(apply: Callable[[Any, Any], Any], a: Any, b: Any) -> Any:
    left, right = shape_of(a), shape_of(b)
    if not left and not right:
        return apply(a, b)
    lefts = a if len(left) >= len(right) else [a]
    rights = b if len(right) >= len(left) else [b]
    if len(lefts) == 1:
        return Array(_broadcast(apply, lefts[0], item) for item in rights)
    if len(rights) == 1:
        return Array(_broadcast(apply, item, rights[0]) for item in lefts)
    if len(lefts) != len(rights):
        raise ValueError(f"Arrays of shapes {left} and {right} cannot be combined.")
    return Array(_broadcast(apply, *pair) for pair in zip(lefts, rights))


class Array(list[Any]):
    """Nested lists on which arithmetic and comparisons go element by element."""

    __slots__ = ()

    @property
    def shape(self) -> tuple[int, ...]:
        return shape_of(self)

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return len(self) * (self[0].size if self.ndim > 1 else 1)

    @property
    def T(self) -> Array:
        return Array(map(Array, zip(*self))) if self.ndim > 1 else self

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, int):
            return super().__getitem__(index)
        if isinstance(index, slice):
            return Array(super().__getitem__(index))
        if isinstance(index, tuple):
            first, *rest = index
            if first is Ellipsis:
                return self[(*[slice(None)] * (self.ndim - len(rest)), *rest)]
            if isinstance(first, int) or not rest:
                return self[first][tuple(rest)] if rest else self[first]
            return Array(row[tuple(rest)] for row in self[first])
        if len(shape_of(index)) > 1:
            return Array(item for row, kept in zip(self, index) for item in row[kept])
        if len(index) and isinstance(index[0], bool):
            return Array(item for item, kept in zip(self, index) if kept)
        return Array(self[at] for at in index)

    def __matmul__(self, other: Any) -> Any:
        if self.ndim > 1:
            return Array(row @ other for row in self)
        return (_nested(Array, other).T * self).sum(-1)

    dot = __matmul__

    def __bool__(self) -> bool:
        if self.size > 1:
            raise ValueError("An array is neither true nor false: use .any() or .all().")
        return any(leaves(self))

    def __repr__(self) -> str:
        return f"array({self.tolist() if self.size <= MAX_SHOWN else f'shape={self.shape}'})"

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f'Without NumPy, an array has no "{name}". Install NumPy to get it.')

    def copy(self) -> Any:
        return _nested(Array, self)

    def tolist(self) -> list[Any]:
        return [item.tolist() for item in self] if self.ndim > 1 else list(self)

    def flatten(self) -> Array:
        return Array(leaves(self))

    def astype(self, kind: Callable[[Any], Any]) -> Any:
        return _broadcast(lambda item, _: kind(item), self, 0)


def _define_operators() -> None:
    def binary(apply: Callable[[Any, Any], Any]) -> Callable[[Array, Any], Any]:
        return lambda self, other: _broadcast(apply, self, other)

    def reflected(apply: Callable[[Any, Any], Any]) -> Callable[[Array, Any], Any]:
        return lambda self, other: _broadcast(apply, other, self)

    def reduction(reduce: Callable[[list[Any]], Any]) -> Callable[..., Any]:
        def along(self: Any, axis: int | None = None) -> Any:
            if axis is None or self.ndim == 1:
                return reduce(list(leaves(self)))
            axis %= self.ndim
            return Array(along(part, max(0, axis - 1)) for part in (self if axis else self.T))

        return along

    for name in ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "and", "or"):
        apply = getattr(operator, f"__{name}__")
        setattr(Array, f"__{name}__", binary(apply))
        setattr(Array, f"__i{name}__", binary(apply))
        setattr(Array, f"__r{name}__", reflected(apply))
    for name in ("eq", "ne", "lt", "le", "gt", "ge"):
        setattr(Array, f"__{name}__", binary(getattr(operator, name)))
    for name, unary in (("neg", operator.neg), ("abs", abs), ("invert", operator.not_)):
        setattr(Array, f"__{name}__", lambda self, unary=unary: self.astype(unary))
    reductions: dict[str, Callable[[list[Any]], Any]] = {
        **{reduce.__name__: reduce for reduce in (sum, min, max, any, all)},
        "mean": lambda items: sum(items) / len(items),
        "argmin": lambda items: items.index(min(items)),
        "argmax": lambda items: items.index(max(items)),
    }
    for name, reduce in reductions.items():
        setattr(Array, name, reduction(reduce))


_define_operators()


class ReadOnlyArray(Array):
    __slots__ = ()

    def __setitem__(self, index: Any, value: Any) -> None:
        raise ValueError("This array is read-only: change a .copy() of it.")


def read_only(values: Any, dtype: str = "float64") -> Any:
    """A copy that cannot be changed: NumPy's array where there is NumPy."""
    np = numpy()
    if not np:
        return _nested(ReadOnlyArray, values)
    array = np.array(values, dtype)
    array.setflags(write=False)
    return array


def plain(values: Any) -> Any:
    """Lists in place of an array of either kind."""
    return values.tolist() if hasattr(values, "tolist") else values
