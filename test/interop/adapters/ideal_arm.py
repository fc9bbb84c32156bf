"""A Panda without physics, in real time: the helper's other mode, for the conformance suite."""

import time

from etude_target import Adapter, Arm, ArmState, Description, State, Table, Trajectory, serve

HOME = [0, -0.785, 0, -2.356, 0, 1.571, 0.785]


class IdealArm(Adapter):
    simulated = True

    def __init__(self) -> None:
        self.trajectory = Trajectory.holding(HOME)
        self.width = 0.08

    def describe(self) -> Description:
        return Description("panda", [Arm([f"j{n}" for n in range(1, 8)])], table=Table(0))

    def state(self) -> State:
        now = time.monotonic()
        positions, velocities, _ = self.trajectory.at(now)
        return State(now, [ArmState(positions, self.width, velocities)])

    def move(self, arm: int, trajectory: Trajectory) -> None:
        self.trajectory = trajectory

    def stop(self) -> None:
        self.trajectory = Trajectory.holding(self.state().arms[0].positions)

    def grip(self, arm: int, width_meters: float, force_newtons: float) -> None:
        self.width = width_meters


serve(IdealArm())
