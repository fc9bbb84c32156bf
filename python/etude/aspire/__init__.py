"""ASPIRE 1.0's API for robosuite and LIBERO-Pro programs, mapped onto Etude's primitives."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from etude.aspire._commands import (
    ArmCommand,
    MotionStrategy,
    RobotAction,
    SynchronizedTrajectory,
    Trajectory,
)
from etude.aspire._context import Context, Extension
from etude.aspire._motor import Motor
from etude.aspire._moving import Moving
from etude.aspire._planning import Planning
from etude.aspire._poses import Pose
from etude.aspire._rig import BENCHMARKS, Rig
from etude.aspire._seeing import Seeing

CONSTRUCTORS = (ArmCommand, MotionStrategy, Pose, RobotAction, SynchronizedTrajectory, Trajectory)


def namespace(source: str = "") -> dict[str, Any]:
    """The names that a program finds defined. Its text tells which benchmark it is for."""
    rig = Rig(source)
    context, planning = Context(rig), Planning(rig)
    seeing, moving = Seeing(rig), Moving(rig, Motor(rig, context), planning)
    tools = [
        *(context.get_task_context, context.get_observation, context.get_robot_state),
        *(seeing.segment_text, seeing.segment_points, seeing.localize_object),
        *(seeing.mask_to_point_cloud, seeing.crop_point_cloud, seeing.estimate_geometry),
        *(seeing.generate_grasps, seeing.select_grasp),
        *(planning.solve_ik, planning.plan_motion, planning.plan_synchronized_motion),
        *(moving.step, moving.execute_trajectory, moving.go_home),
        *(moving.move_to_joints, moving.move_to_pose, moving.move_synchronized),
        *(moving.set_gripper, moving.set_grippers, moving.open_gripper, moving.close_gripper),
    ]
    named: list[Any] = [*tools, *CONSTRUCTORS]
    return {
        **{it.__name__: it for it in named},
        **{benchmark.name: Extension(rig, benchmark) for benchmark in BENCHMARKS},
    }


def report(variables: Mapping[str, Any]) -> None:
    """Puts what a finished program left in `result` into the trace."""
    if variables.get("result") is not None:
        print(f"result = {variables['result']!r}")
