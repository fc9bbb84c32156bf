# @task stack
from etude import check, close_gripper, locate, move_by, move_to, open_gripper, plan_grasps

red = locate("red cube")
green = locate("green cube")
grasp = plan_grasps(red)[0]

open_gripper(width=grasp.opening)
move_to(grasp.pose, approach=0.1)
grip = close_gripper()
check(grip.holding, "the red cube is in the hand")
move_by([0, 0, 0.12])

# The tool moves as far as the cube must, and stops 2 mm above.
x, y, z = grasp.pose.position
dx = green.position[0] - red.position[0]
dy = green.position[1] - red.position[1]
dz = green.top - (red.top - red.size[2])
move_to([x + dx, y + dy, z + dz + 0.002], approach=0.06)
open_gripper()
move_by([0, 0, 0.08])
