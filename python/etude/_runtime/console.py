"""Runs console blocks one after another, and keeps what they define."""

from __future__ import annotations

import ast
from typing import Any

from etude._runtime.program import Program
from etude._runtime.snapshot import Copier, revive

MAX_TEXT_CHARACTERS = 2000


def is_truthy(value: Any) -> bool:
    try:
        return bool(value)
    except ValueError:  # An array of several items.
        return True


class Console:
    def __init__(self, program: Program, namespace: dict[str, Any]) -> None:
        self._program = program
        self._namespace = namespace
        self._given = dict(namespace)
        # The copies of the policy's variables that the last block saw.
        self._shown: dict[str, Any] = {}

    def evaluate(self, variables: dict[str, Any], is_expression: bool) -> dict[str, Any]:
        """Runs the program's latest entry. Its value is that of its last expression."""
        self._show(variables)
        name = self._program.entry
        if is_expression:
            ast.parse(self._program.files[name].text, name, "eval")
        tree = self._program.parse(name)
        last = tree.body.pop() if tree.body and isinstance(tree.body[-1], ast.Expr) else None
        codes = [compile(tree, name, "exec", dont_inherit=True)]
        if isinstance(last, ast.Expr):
            codes.append(compile(ast.Expression(last.value), name, "eval", dont_inherit=True))
        value = [eval(code, self._namespace) for code in codes][-1]
        text = repr(value)
        if len(text) > MAX_TEXT_CHARACTERS:
            text = text[:MAX_TEXT_CHARACTERS] + "…"
        copier = Copier(5000, depth=8, items=200, characters=MAX_TEXT_CHARACTERS)
        copy = {} if value is None else {"value": copier.copy(value)}
        line = " ".join(part.strip() for part in text.splitlines())
        return {**copy, "text": line, "truthy": is_truthy(value)}

    def _show(self, variables: dict[str, Any]) -> None:
        """In place of the last block's. What the console has defined comes first."""
        namespace, given = self._namespace, self._given
        for name, value in self._shown.items():
            if namespace.get(name, self) is value:
                del namespace[name]
                namespace.update({name: given[name]} if name in given else {})
        self._shown = {
            name: revive(copy)
            for name, copy in variables.items()
            if namespace.get(name, self) is given.get(name, self)
        }
        namespace.update(self._shown)
