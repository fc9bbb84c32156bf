"""Puts what a policy prints into the trace, on the line that printed it."""

from __future__ import annotations

import contextlib
import gc
import io
import os
import sys
from typing import Any

from etude._runtime.channel import Channel
from etude._runtime.stack import Stacks

SPAWNING = frozenset(["subprocess.Popen", "os.system", "os.fork", "os.posix_spawn"])


class Output:
    def __init__(self, channel: Channel, stacks: Stacks, limits: dict[str, Any]) -> None:
        self._channel = channel
        self._stacks = stacks
        self._max_lines: int = limits["logLines"]
        self.max_characters: int = limits["logLineCharacters"]
        # The bridge cuts the output and says so. This count only saves sending the rest.
        self.lines = 0
        self._streams = [Stream(self, "log", 1), Stream(self, "warn", 2)]
        sys.stdout, sys.stderr = self._streams
        sys.addaudithook(self._notice_children)

    @property
    def is_spent(self) -> bool:
        return self.lines > self._max_lines

    def log(self, level: str, text: str, place: dict[str, Any] | None = None) -> None:
        if self._channel.is_inherited:
            os.write(2, f"{text}\n".encode(errors="replace"))
        elif not self.is_spent:
            self.lines += 1
            text = text[: self.max_characters + 1].encode(errors="replace").decode()
            log = {"type": "log", "level": level, "text": text, **(place or self._stacks.here())}
            self._channel.send(log)

    def _notice_children(self, event: str, _: Any) -> None:
        """What a child process writes belongs to the line that started it."""
        if event in SPAWNING and not self._channel.is_inherited and (place := self._stacks.here()):
            self._channel.send({"type": "place", **place})

    def flush(self) -> None:
        for stream in self._streams:
            stream.end_line()


class Stream(io.TextIOBase):
    """Text waits for its line's end, so that one `print` is one entry."""

    encoding = "utf-8"
    errors = "replace"

    def __init__(self, output: Output, level: str, descriptor: int) -> None:
        self._output = output
        self._level = level
        self._descriptor = descriptor
        self._text: str | None = None
        self.buffer = open(descriptor, "wb", buffering=0, closefd=False)  # noqa: SIM115

    def write(self, text: str) -> int:
        if not isinstance(text, str):
            raise TypeError(f"write() takes str, not {type(text).__name__}")
        if text and not self._output.is_spent:
            # A progress bar redraws its line.
            whole = (self._text or "") + text
            start = whole.rstrip("\r\n").rfind("\r") + 1
            self._text = whole[start : start + self._output.max_characters + 2]
        if text.endswith("\n"):
            self.end_line()
        return len(text)

    def end_line(self) -> None:
        text, self._text = self._text, None
        if text is not None:
            self._output.log(self._level, text.removesuffix("\n").removesuffix("\r"))

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._descriptor

    def reconfigure(self, **_: Any) -> None:
        """Scripts call this to unbuffer their output."""


def flush_open_files() -> None:
    """The process ends without the clean-up that would write these out."""
    for candidate in gc.get_objects():
        if type(candidate) in (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom):
            with contextlib.suppress(OSError, ValueError):
                candidate.flush()
