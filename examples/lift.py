# @task lift
from etude import check, close_gripper, locate, move_by, move_to, open_gripper, plan_grasps

cube = locate("red cube")
grasp = plan_grasps(cube)[0]
open_gripper()
move_to(grasp.pose, approach=0.1)
grip = close_gripper()
check(grip.holding, "the cube is in the hand")
move_by([0, 0, 0.15])
