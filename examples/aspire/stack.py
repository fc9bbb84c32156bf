# @api aspire
# @task stack
def must(outcome):
    if not outcome.ok:
        raise Exception(str(outcome.error))
    return outcome


def top_of(cube):
    """The middle of its top face."""
    points = cube.point_cloud.points
    top = points[:, 2].max()
    face = points[points[:, 2] > top - 0.003]
    return (face.min(axis=0) + face.max(axis=0)) / 2


def go(position, strategy=None):
    must(move_to_pose(Pose(position, grasp.pose.quaternion_wxyz, grasp.frame), strategy=strategy))


red = must(localize_object("red cube"))
green = must(localize_object("green cube"))
grasp = select_grasp(must(generate_grasps("agentview", red.segmentation)))
underside = red.point_cloud.points[:, 2].min()
up = (0, 0, 0.1)

open_gripper()
go(grasp.pose.position + up, MotionStrategy(trajectory_planner="curobo"))
go(grasp.pose.position)
close_gripper()
go(grasp.pose.position + up)

# The fingers keep their height above the red cube's underside, and 2 mm are left to fall.
place = top_of(green) + (0, 0, grasp.pose.position[2] - underside + 0.002)
go(place + up)
go(place)
open_gripper()
go(place + up)
result = {"placed_at": place.tolist()}
