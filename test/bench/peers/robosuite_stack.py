"""Repeats Etude's stack episodes in robosuite's Stack, with its own controller, and times them."""

import json
import logging
import sys
import time
from pathlib import Path

import numpy as np
import robosuite
from scipy.spatial.transform import Rotation

CONTROL_HERTZ = 20
LAG_SECONDS = 0.1
"""How far the controller trails its goal."""
TOOL_FROM_GRIP_SITE = Rotation.from_euler("z", np.pi / 2)


def make():
    controller = robosuite.load_composite_controller_config(robot="Panda")
    controller["body_parts"]["right"].update(
        input_type="absolute", input_ref_frame="world", kp=300, uncouple_pos_ori=False
    )
    return robosuite.make(
        "Stack",
        robots="Panda",
        controller_configs=controller,
        control_freq=CONTROL_HERTZ,
        has_offscreen_renderer=True,
        use_camera_obs=False,
        hard_reset=False,
        ignore_done=True,
    )


def play(env, motion):
    """Returns whether the cubes are stacked, and the seconds spent rendering."""
    env.reset()
    origin = np.array([*env.robots[0].base_pos[:2], env.table_offset[2]])
    for cube, pose in zip((env.cubeA, env.cubeB), motion["cubes"], strict=True):
        env.sim.data.set_joint_qpos(cube.joints[0], [*(origin + pose["position"]), *pose["wxyz"]])
    env.sim.forward()

    seconds, tool = np.array(motion["seconds"]), np.array(motion["tool"])
    turns = Rotation.from_quat(tool[:, 3:], scalar_first=True) * TOOL_FROM_GRIP_SITE
    goals = np.hstack([origin + tool[:, :3], turns.as_rotvec()])
    closes, opens = motion["gripSeconds"]
    looks = list(motion["lookSeconds"])
    render_seconds = 0.0
    for now in np.arange(0, seconds[-1], 1 / CONTROL_HERTZ):
        while looks and looks[0] <= now:
            looks.pop(0)
            started = time.perf_counter()
            env.sim.render(640, 480, camera_name="agentview", depth=True)
            render_seconds += time.perf_counter() - started
        row = min(np.searchsorted(seconds, now + LAG_SECONDS), len(seconds) - 1)
        env.step([*goals[row], 1 if closes <= now < opens else -1])
    return bool(env._check_success()), render_seconds


def main():
    logging.getLogger("robosuite_logs").setLevel(logging.ERROR)
    motions = json.loads(Path(sys.argv[1]).read_text())
    env = make()
    # Untimed: this compiles the controller and the shaders.
    play(env, motions[0])
    cpu, wall = time.process_time(), time.perf_counter()
    results = [play(env, motion) for motion in motions]
    answer = {
        "cpuSeconds": time.process_time() - cpu,
        "wallSeconds": time.perf_counter() - wall,
        "successes": sum(stacked for stacked, _ in results),
        "renderSeconds": sum(seconds for _, seconds in results),
    }
    env.close()
    print(json.dumps(answer))


if __name__ == "__main__":
    main()
