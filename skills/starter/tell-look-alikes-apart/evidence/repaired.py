from etude import close_gripper, locate, locate_all, move_by, move_to, open_gripper, plan_grasps
from skills.tell_look_alikes_apart.helper import nearest_to

cube = nearest_to(locate_all("red cube"), locate("blue marker"))
grasp = plan_grasps(cube)[0]
open_gripper(width=grasp.opening)
move_to(grasp.pose, approach=0.08)
close_gripper()
move_by([0, 0, 0.08])
