from __future__ import annotations

from typing import Literal

from etude import check, move_by


def lower_until_contact(max_meters: float, arm: Literal["left", "right"] | None = None) -> None:
    """Goes straight down until something pushes back, and fails if nothing does within reach."""
    move = move_by([0, 0, -max_meters], until_force=3, arm=arm)
    check(move.stopped, f"there is a surface within {max_meters} m below")
