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
    middle = (bar.min(axis=0) + bar.max(axis=0)) / 2
    middle[2] = bar[:, 2].max() - 0.01
    return middle


def facing_down(position, yaw):
    return Pose(position, (0, math.cos(yaw / 2), math.sin(yaw / 2), 0), frame)


def easier_turn(arm, position, yaw):
    """The fingers grip alike after half a turn: take the way that spares the last joint."""

    def strain(turn):
        solved = solve_ik(facing_down(position, turn), arm=arm)
        return abs(solved.joint_positions[6]) if solved.ok else math.inf

    return min(yaw, yaw + math.pi, key=strain)


def move_both(height):
    targets = {arm: facing_down(bars[arm] + (0, 0, height), yaws[arm]) for arm in ARMS}
    must(move_synchronized(targets, tolerance=0.02, strategy=MotionStrategy()))


state = get_robot_state()
frame = state.base_frame
# The hands may start in front of the handles.
raised = {}
for arm, pose in state.end_effector_poses.items():
    raised[arm] = Pose(pose.position + (0, 0, 0.1), pose.quaternion_wxyz, frame)
must(move_synchronized(raised))

masks = must(segment_text("agentview", "handle")).segmentations
handles = [mask_to_point_cloud(mask, "agentview", frame).points for mask in masks]
near, far = sorted(handles, key=lambda points: points[:, 0].mean())
across = far.mean(axis=0) - near.mean(axis=0)
across = across * (1, 1, 0) / math.hypot(across[0], across[1])
bars = {"primary": bar_of(near, -across), "secondary": bar_of(far, across)}
# The fingers close along the end effector's x, so one of them goes inside each handle.
yaws = {arm: easier_turn(arm, bars[arm], math.atan2(across[1], across[0])) for arm in ARMS}

set_grippers(dict.fromkeys(ARMS, 1.0))
move_both(0.1)
move_both(0)
set_grippers(dict.fromkeys(ARMS, 0.0))
move_both(0.15)
result = {"grippers": dict(get_robot_state().gripper_positions)}
