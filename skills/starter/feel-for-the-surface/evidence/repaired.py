from etude import close_gripper, locate, move_by, move_to, open_gripper, plan_grasps
from skills.feel_for_the_surface.helper import lower_until_contact

block = locate("red block")
stand = locate("stand")
grasp = plan_grasps(block)[0]
open_gripper(width=grasp.opening)
move_to(grasp.pose, approach=0.08)
close_gripper()
move_by([0, 0, 0.08])
x, y, _ = stand.position
move_to([x, y, stand.top + block.size[2] + 0.01])
lower_until_contact(0.06)
open_gripper()
