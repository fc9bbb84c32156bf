/** Lifts the red cube, but only if it grasps no higher than the grasp that was planned. */
export const pythonLift = (tooHighMeters: number) =>
  `from etude import Pose, close_gripper, locate, move_by, move_to, open_gripper, plan_grasps

cube = locate("red cube")
pose = plan_grasps(cube)[0].pose
x, y, z = pose.position
open_gripper()
move_to(Pose(position=[x, y, z + ${tooHighMeters}], wxyz=pose.wxyz), approach=0.1)
close_gripper()
move_by([0, 0, 0.15])
`;
