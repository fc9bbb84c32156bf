"""A timed stretch of joint motion."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .values import Vector


@dataclass(frozen=True)
class Trajectory:
    seconds: Vector
    """On the adapter's clock, rising."""
    positions: Vector
    """One row for each time, in the order of the arm's `joints`."""
    velocities: Vector

    @staticmethod
    def holding(positions: ArrayLike) -> "Trajectory":
        row = np.array([positions], dtype=np.float64)
        return Trajectory(np.zeros(1), row, np.zeros_like(row))

    def at(self, seconds: float) -> tuple[Vector, Vector, Vector]:
        """Positions, velocities and accelerations. It rests before its start and after its end."""
        after = int(self.seconds.searchsorted(seconds, side="right"))
        if after in (0, len(self.seconds)):
            rest = np.zeros(self.positions.shape[1])
            return self.positions[max(after - 1, 0)], rest, rest
        before = after - 1
        span = self.seconds[after] - self.seconds[before]
        share = (seconds - self.seconds[before]) / span
        travel = self.positions[after] - self.positions[before]
        gain = self.velocities[after] - self.velocities[before]
        # The parabola through both points whose speed changes as theirs does.
        bow = gain * (span * share * (share - 1) / 2)
        return (
            self.positions[before] + share * travel + bow,
            self.velocities[before] + share * gain,
            gain / span,
        )
