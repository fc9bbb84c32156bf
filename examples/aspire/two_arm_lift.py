# @api aspire
# @task two-arm-lift
import math

ARMS = ("primary", "secondary")


def must(outcome):
    if not outcome.ok:
        raise Exception(str(outcome.error))
    return outcome


def bar_of(points, outward):
    """The middle of a handle's outer side, just below its top."""
    reach = points @ outward
    bar = points[reach > reach.max() - 0.014]
    x, y, _ = (bar.min(axis=0) + bar.max(axis=0)) / 2
    return (x, y, bar[:, 2].max() - 0.01)


def move_both(height):
    targets = {}
    for arm, (x, y, z) in zip(ARMS, bars):
        targets[arm] = {"position": (x, y, z + height), "rpy_deg": (180, 0, yaw), "frame": frame}
    targets["secondary"]["rpy_deg"] = (180, 0, yaw + 180)
    must(move_synchronized(targets, tolerance=0.02, strategy=MotionStrategy()))


frame = get_robot_state().base_frame
masks = must(segment_text("agentview", "handle")).segmentations
handles = [mask_to_point_cloud(mask, "agentview", frame).points for mask in masks]
near, far = sorted(handles, key=lambda points: points[:, 0].mean())
across = far.mean(axis=0) - near.mean(axis=0)
across = across * (1, 1, 0) / math.hypot(across[0], across[1])
bars = [bar_of(near, -across), bar_of(far, across)]
# The fingers close along the end effector's x, so one of them goes inside each handle.
yaw = math.degrees(math.atan2(across[1], across[0]))

set_grippers({arm: 1.0 for arm in ARMS})
move_both(0.1)
move_both(0)
set_grippers({arm: 0.0 for arm in ARMS})
move_both(0.15)
result = {"grippers": dict(get_robot_state().gripper_positions)}
