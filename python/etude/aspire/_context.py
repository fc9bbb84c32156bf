"""The tools that read the task, the robot and the cameras, and the benchmarks' extensions."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import etude
from etude.aspire._array import read_only
from etude.aspire._checks import ReadOnlyDict
from etude.aspire._poses import RobotState
from etude.aspire._rig import LIBERO, TICK_SECONDS, Benchmark, Rig
from etude.aspire._sights import CameraObservation, CamerasOnDemand, Observation, TaskContext


class Context:
    def __init__(self, rig: Rig) -> None:
        self._rig = rig

    def get_task_context(self) -> TaskContext:
        """Gives the task's name and, as `language`, its instruction."""
        rig = self._rig
        name = rig.setup.task
        metadata = ReadOnlyDict(task_ref=f"{name}:0", episode_steps_used=rig.ticks)
        return TaskContext(name, 0, name, rig.setup.instruction, rig.benchmark.name, metadata)

    def get_robot_state(self) -> RobotState:
        """Reads every arm's joints, end-effector pose and gripper."""
        return self._rig.read_state()

    def get_observation(self, camera_names: Any = None) -> Observation:
        """Takes a picture with the named cameras, or with all."""
        given = self._rig.cameras if camera_names is None else camera_names
        names = [given] if isinstance(given, str) else list(given)
        if not names and camera_names is not None:
            raise ValueError("camera_names names no camera.")
        cameras = ReadOnlyDict({name: self.picture(name) for name in names})
        state = self._rig.read_state()
        return Observation(cameras, state, self.get_task_context(), state.timestamp_s)

    def picture(self, name: str) -> CameraObservation:
        rig = self._rig
        view = etude.observe(rig.camera(name))
        lens = view.intrinsics
        matrix = read_only([[lens.fx, 0.0, lens.cx], [0.0, lens.fy, lens.cy], [0.0, 0.0, 1.0]])
        seconds = rig.ticks * TICK_SECONDS
        return CameraObservation(matrix, f"camera/{name}", rig.in_base(view.pose), seconds, view)

    def observation_of(self, state: RobotState) -> Observation:
        """For a motion's result."""
        ticks = self._rig.ticks

        def take(name: str) -> CameraObservation:
            if self._rig.ticks == ticks:
                return self.picture(name)
            raise ValueError("A result's cameras must be read before the robot moves again.")

        cameras = CamerasOnDemand(tuple(self._rig.cameras), take)
        return Observation(cameras, state, self.get_task_context(), state.timestamp_s)


class Extension:
    """`libero` or `robosuite`. Only the one that the run follows answers."""

    def __init__(self, rig: Rig, benchmark: Benchmark) -> None:
        self._rig = rig
        self._benchmark = benchmark

    def _check(self) -> Rig:
        name, followed = self._benchmark.name, self._rig.benchmark.name
        if name != followed:
            raise NameError(f'This run follows {followed}. Add "# @benchmark {name}" to change it.')
        return self._rig

    def get_task_metadata(self) -> Mapping[str, Any]:
        rig = self._check()
        task = Context(rig).get_task_context()
        common = {key: getattr(task, key) for key in ("family", "language", "task_id", "task_name")}
        common["task_ref"] = task.metadata["task_ref"]
        if rig.benchmark is LIBERO:
            # A policy that knew its seed could look up the scene in place of seeing it.
            withheld = dict.fromkeys(("seed", "init_state_index", "init_state_count", "init_mode"))
            return ReadOnlyDict(common, suite=task.suite, **withheld)
        return ReadOnlyDict(
            common,
            suite_name=task.suite,
            environment=task.task_name,
            arms=tuple(rig.arms),
            robots=("Panda",) * len(rig.arms),
            camera_names=tuple(rig.cameras),
        )

    def get_controller_metadata(self) -> Mapping[str, Any]:
        rig = self._check()
        size = sum(len(arm.joints) for arm in rig.arms.values()) + len(rig.gripper_arms)
        return ReadOnlyDict(
            action_dimension=size,
            action_lower_bounds=(-1.0,) * size,
            action_upper_bounds=(1.0,) * size,
            arm_names=tuple(rig.arms),
            base_frame=rig.benchmark.base_frame,
            camera_names=tuple(rig.cameras),
            control_frequency_hz=1 / TICK_SECONDS,
            control_period_s=TICK_SECONDS,
            controller="JOINT_POSITION",
            controllable_gripper_arms=rig.gripper_arms,
            gripper_semantics=ReadOnlyDict(normalized="0=closed, 1=open"),
            joint_command_semantics="absolute joint positions, in radians",
            supported_action_modes=("joint_position",),
        )
