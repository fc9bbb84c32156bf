"""Times native MuJoCo as it draws colour and depth, both in one pass, for each of a job's views."""

import json
import math
import sys
import time
from pathlib import Path

import mujoco
import numpy as np

OPTICAL_FROM_OPENGL = np.array([0.0, 1.0, 0.0, 0.0])
QUALITIES = {
    "asItComes": {},
    # As in Etude: one sample a pixel, and a shadow map of 512 texels a side.
    "matched": {"offsamples": 0, "shadowsize": 512},
}


def time_views(job, quality):
    """Returns the time that all views took, and the depth of the last in metres."""
    width, height, focal = (job["intrinsics"][key] for key in ("width", "height", "fy"))
    model = mujoco.MjModel.from_xml_string(job["xml"])
    model.cam_fovy[0] = math.degrees(2 * math.atan(height / 2 / focal))
    model.vis.global_.offwidth, model.vis.global_.offheight = width, height
    for name, value in quality.items():
        setattr(model.vis.quality, name, value)
    data = mujoco.MjData(model)

    gl = mujoco.GLContext(width, height)
    gl.make_current()
    context = mujoco.MjrContext(model, mujoco.mjtFontScale.mjFONTSCALE_50)
    mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, context)
    scene, options, camera = mujoco.MjvScene(model, 1000), mujoco.MjvOption(), mujoco.MjvCamera()
    camera.type, camera.fixedcamid = mujoco.mjtCamera.mjCAMERA_FIXED, 0
    viewport = mujoco.MjrRect(0, 0, width, height)
    rgb = np.empty((height, width, 3), dtype=np.uint8)
    buffer = np.empty((height, width), dtype=np.float32)

    def draw(view):
        poses = np.reshape(view["poses"], (-1, 7))
        data.mocap_pos, data.mocap_quat = poses[:, :3], poses[:, 3:]
        model.cam_pos[0] = view["camera"]["position"]
        mujoco.mju_mulQuat(model.cam_quat[0], np.array(view["camera"]["wxyz"]), OPTICAL_FROM_OPENGL)
        mujoco.mj_kinematics(model, data)
        mujoco.mj_camlight(model, data)
        everything = mujoco.mjtCatBit.mjCAT_ALL
        mujoco.mjv_updateScene(model, data, options, None, camera, everything, scene)
        mujoco.mjr_render(viewport, scene, context)
        mujoco.mjr_readPixels(rgb, buffer, viewport, context)

    # Untimed: this compiles the shaders.
    for view in job["views"][:3]:
        draw(view)
    cpu, wall = time.process_time(), time.perf_counter()
    for view in job["views"]:
        draw(view)
    cost = {"cpuSeconds": time.process_time() - cpu, "wallSeconds": time.perf_counter() - wall}
    context.free()
    gl.free()

    near, far = (model.stat.extent * z for z in (model.vis.map.znear, model.vis.map.zfar))
    meters = near / (1 - buffer.astype(np.float64) * (1 - near / far))
    return cost, np.where(buffer < 1, meters, 0)[::-1].astype(np.float32)


def main():
    job = json.loads(Path(sys.argv[1]).read_text())
    costs = {}
    for name, quality in QUALITIES.items():
        costs[name], depth = time_views(job, quality)
    depth.tofile(job["depthFile"])
    print(json.dumps(costs))


if __name__ == "__main__":
    main()
