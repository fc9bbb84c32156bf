"""Checks the adapters in process against the simulator's own state.

python check_simulation.py robosuite TASK...  |  libero SUITE...
"""

import math
import sys

import numpy as np
from etude_target import Trajectory


def cloud(simulation, camera, ids=None):
    """The world points that a camera sees, by the conventions of the protocol alone."""
    lens = next(it.intrinsics for it in simulation.describe().cameras if it.name == camera)
    frame = simulation.capture(camera, 0)
    v, u = np.nonzero(frame.depth > 0 if ids is None else np.isin(frame.ids, ids))
    rays = np.stack([(u - lens.cx) / lens.fx, (v - lens.cy) / lens.fy, np.ones(len(u))], 1)
    points = rays * frame.depth[v, u, None]
    w, *axis = frame.world_from_camera.wxyz
    turned = points + 2 * np.cross(axis, np.cross(axis, points) + w * points)
    return turned + frame.world_from_camera.position


def layout(simulation, seed):
    simulation.reset(seed)
    assert not simulation.judge().success, f"seed {seed} starts solved"
    geoms = [id - 1 for thing in simulation.instances() for id in thing.ids]
    return simulation.data.geom_xpos[geoms].copy()


def check_seeds(simulation):
    first, other, again = (layout(simulation, seed) for seed in (101, 102, 101))
    assert np.array_equal(first, again), "one seed gave two scenes"
    assert np.abs(first - other).max() > 0.002, "the seed does not reach the objects"


def check_scene(simulation):
    told = simulation.describe()
    seen = simulation.capture("scene", 0).ids
    hidden = [thing.label for thing in told.instances if not np.isin(seen, thing.ids).any()]
    assert not hidden, f"no pixel shows {hidden}"
    points = cloud(simulation, "scene")
    over = (np.abs(points[:, :2] - told.table.center) < np.array(told.table.size) / 2).all(1)
    heights = points[over, 2] - told.table.height
    miss = np.median(heights[np.abs(heights) < 0.05])
    if hasattr(simulation.env, "living_room_table_offset"):
        # LIBERO draws this table's top at the centre of the box that things rest on.
        miss += 0.01184
    assert abs(miss) < 0.003, f"the table is seen {miss:.4f} m from where it is declared"


def check_tracking(simulation):
    """Every joint swings 0.3 rad and back, in 2 s. Returns the worst error."""
    # Joint 6 turns against 2 and 4: together they would pitch the hand faster than it can go.
    signs = [1, -1, 1, 1, 1, -1, 1]
    times = np.arange(101) * 0.02
    swing = np.outer(0.15 * (1 - np.cos(math.pi * times)), signs)
    start = simulation.state()
    paths = [np.array(arm.positions) + swing for arm in start.arms]
    speeds = np.outer(0.15 * math.pi * np.sin(math.pi * times), signs)
    for arm, path in enumerate(paths):
        simulation.move(arm, Trajectory(start.seconds + times, path, speeds))
    worst = 0
    for row in range(1, len(times)):
        simulation.advance(0.02)
        for arm, path in zip(simulation.state().arms, paths, strict=True):
            worst = max(worst, np.abs(arm.positions - path[row]).max())
    assert worst < 0.002, f"a joint was {worst:.4f} rad off"
    return worst


def check_marker(simulation):
    """Each camera must put the top of the green cube where it is."""
    simulation.reset(101)
    ids = next(it.ids for it in simulation.instances() if it.label == "green cube")
    top = simulation.point_in_world(simulation.data.body("cubeB_main").xpos) + (0, 0, 0.025)  # noqa: RUF005
    for camera in ("scene", "front", "wrist"):
        points = cloud(simulation, camera, ids)
        face = points[points[:, 2] > points[:, 2].max() - 0.001]
        miss = np.linalg.norm((face.min(0) + face.max(0)) / 2 - top)
        print(f"  {camera} places the marker within {miss * 1000:.1f} mm")
        assert miss < 0.0025


def check_time_limit(simulation):
    simulation.reset(101)
    simulation.max_ticks = 2
    simulation.advance(0.1)
    try:
        simulation.advance(0.02)
    except TimeoutError:
        return
    raise AssertionError("time passed beyond the limit")


def load(benchmark, name):
    if benchmark == "robosuite":
        from robosuite_adapter import Robosuite

        return Robosuite(name)
    import libero_adapter

    suite = libero_adapter.benchmark.get_benchmark(name)()
    simulation = libero_adapter.Libero(suite, 0)
    if name.endswith("_task"):
        assert simulation.instruction != suite.get_task(0).language, "the file's name was used"
    return simulation


for name in sys.argv[2:]:
    simulation = load(sys.argv[1], name)
    check_seeds(simulation)
    check_scene(simulation)
    worst = check_tracking(simulation)
    print(f"{name}: seeded, seen and judged; joints track within {worst * 1000:.2f} mrad")
    if name == "stack":
        check_marker(simulation)
    check_time_limit(simulation)
