"""What a program constructs to say how the robot should move."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from etude.aspire import _checks as checks
from etude.aspire._checks import ReadOnlyDict
from etude.aspire._poses import RobotState

JOINTS = 7
EMBODIMENTS = ("robosuite", "libero")


@dataclass(frozen=True)
class MotionStrategy:
    """Naming either cuRobo planner asks for a way round obstacles."""

    ik_solver: str = "pyroki"
    trajectory_planner: str = "interpolation"
    pose_planner: str = "composed"
    time_dilation_factor: float | None = None
    interpolation_dt_s: float | None = None
    maximum_trajectory_dt_s: float | None = None

    def __post_init__(self) -> None:
        checks.choice(self.ik_solver, "ik_solver", ("pyroki", "curobo", "mink"))
        checks.choice(self.trajectory_planner, "trajectory_planner", ("interpolation", "curobo"))
        checks.choice(self.pose_planner, "pose_planner", ("composed", "curobo-integrated"))
        for name in ("time_dilation_factor", "interpolation_dt_s", "maximum_trajectory_dt_s"):
            if getattr(self, name) is not None:
                checks.positive(getattr(self, name), name)
        checks.fraction(self.time_dilation_factor or 1, "time_dilation_factor")


@dataclass(frozen=True, eq=False)
class ArmCommand:
    """Where one arm's joints should head during one tick."""

    mode: str
    target: Any
    gripper_position: float | None = None
    embodiment: str = "robosuite"

    def __post_init__(self) -> None:
        checks.choice(self.mode, "mode", ("joint_position",))
        checks.choice(self.embodiment, "embodiment", EMBODIMENTS)
        vars(self)["target"] = checks.numbers(self.target, "target", JOINTS)
        if self.gripper_position is not None:
            checks.fraction(self.gripper_position, "gripper_position")


@dataclass(frozen=True, eq=False)
class RobotAction:
    """An ArmCommand for each arm that it names."""

    arms: Mapping[str, ArmCommand]

    def __post_init__(self) -> None:
        vars(self)["arms"] = checks.by_arm(self.arms, "arms")
        for arm, command in self.arms.items():
            checks.instance(command, f"arms[{arm!r}]", ArmCommand)
            checks.choice(command.embodiment, f"The embodiment of {arm}", (self.embodiment,))

    @property
    def embodiment(self) -> str:
        return next(iter(self.arms.values())).embodiment


def _check_common(trajectory: Trajectory | SynchronizedTrajectory) -> None:
    checks.positive(trajectory.dt_s, "dt_s")
    checks.text(trajectory.planner, "planner")
    checks.instance(trajectory.collision_aware, "collision_aware", bool)
    start = checks.instance(trajectory.expected_start, "expected_start", RobotState)
    checks.choice(trajectory.embodiment, "embodiment", (start.embodiment,))


def _names(given: Any, start: RobotState, arm: str) -> tuple[str, ...]:
    names = start.joint_names[arm]
    if not isinstance(given, Sequence) or tuple(given) != names:
        raise ValueError(f"joint_names is {given!r}: expected {names}, as in expected_start.")
    return names


def _grippers(given: Any, count: int) -> Any:
    positions = checks.numbers(given, "gripper_positions", count)
    for position in positions:
        checks.fraction(float(position), "A value of gripper_positions")
    return positions


@dataclass(frozen=True, eq=False)
class Trajectory:
    """One arm's waypoints, `dt_s` apart, for the state in `expected_start`."""

    joint_positions: Any
    dt_s: float
    joint_names: Sequence[str]
    planner: str
    collision_aware: bool
    expected_start: RobotState
    arm: str = "primary"
    gripper_positions: Any = None
    embodiment: str = "robosuite"

    def __post_init__(self) -> None:
        _check_common(self)
        checks.choice(self.arm, "arm", self.expected_start.arms)
        rows = checks.numbers(self.joint_positions, "joint_positions", None, JOINTS)
        names = _names(self.joint_names, self.expected_start, self.arm)
        vars(self).update(joint_positions=rows, joint_names=names)
        if self.gripper_positions is not None:
            vars(self)["gripper_positions"] = _grippers(self.gripper_positions, len(rows))

    @property
    def waypoints(self) -> Any:
        return self.joint_positions


@dataclass(frozen=True, eq=False)
class SynchronizedTrajectory:
    """Equally many waypoints for every arm, passed at the same moments."""

    joint_positions: Mapping[str, Any]
    dt_s: float
    joint_names: Mapping[str, Sequence[str]]
    planner: str
    collision_aware: bool
    expected_start: RobotState
    gripper_positions: Mapping[str, Any] | None = None
    embodiment: str = "robosuite"

    def __post_init__(self) -> None:
        _check_common(self)
        start = self.expected_start

        def check_each(field: str, check: Any) -> None:
            given = checks.by_arm(getattr(self, field), field, start.arms)
            vars(self)[field] = ReadOnlyDict({arm: check(it, arm) for arm, it in given.items()})

        check_each(
            "joint_positions",
            lambda rows, arm: checks.numbers(rows, f"joint_positions[{arm!r}]", None, JOINTS),
        )
        if any(len(rows) != self.waypoint_count for rows in self.joint_positions.values()):
            raise ValueError("joint_positions must give each arm equally many waypoints.")
        check_each("joint_names", lambda names, arm: _names(names, start, arm))
        if self.gripper_positions is not None:
            check_each("gripper_positions", lambda it, _: _grippers(it, self.waypoint_count))

    @property
    def waypoint_count(self) -> int:
        return len(next(iter(self.joint_positions.values())))
