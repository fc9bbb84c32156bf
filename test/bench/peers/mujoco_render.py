"""Times native MuJoCo as it draws colour and depth, both in one pass, for each of a job's views."""

import json
import math
import sys
import time
from pathlib import Path

import mujoco
import numpy as np

OPTICAL_FROM_OPENGL = np.array([0.0, 1.0, 0.0, 0.0])


def main():
    job = json.loads(Path(sys.argv[1]).read_text())
    width, height, focal = (job["intrinsics"][key] for key in ("width", "height", "fy"))
    model = mujoco.MjModel.from_xml_string(job["xml"])
    model.cam_fovy[0] = math.degrees(2 * math.atan(height / 2 / focal))
    model.vis.global_.offwidth, model.vis.global_.offheight = width, height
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
        mujoco.mjv_updateScene(
            model, data, options, None, camera, mujoco.mjtCatBit.mjCAT_ALL, scene
        )
        mujoco.mjr_render(viewport, scene, context)
        mujoco.mjr_readPixels(rgb, buffer, viewport, context)

    seconds = {}
    for name, has_shadows in (("shadowed", True), ("plain", False)):
        scene.flags[mujoco.mjtRndFlag.mjRND_SHADOW] = has_shadows
        # Untimed: this compiles the shaders.
        for view in job["views"][:3]:
            draw(view)
        started = time.perf_counter()
        for view in job["views"]:
            draw(view)
        seconds[name] = time.perf_counter() - started

    near, far = (model.stat.extent * z for z in (model.vis.map.znear, model.vis.map.zfar))
    meters = near / (1 - buffer.astype(np.float64) * (1 - near / far))
    np.where(buffer < 1, meters, 0)[::-1].astype(np.float32).tofile(job["depthFile"])
    context.free()
    gl.free()
    print(json.dumps(seconds))


if __name__ == "__main__":
    main()
