# A Franka with its own hand, and a RealSense that looks at the table.
# Copy it to targets/ in your project, then: etude targets preflight franka
# Start franka_gripper with default_grasp_epsilon at 0.08, or it may let go of what it grasps.
version: 1
ros2:
  url: ws://localhost:9090
  preset: franka
  cameras:
    scene: { namespace: /camera/camera }

table: { height: 0 }
# The point between the fingertips stays in this box. Measure your own cell.
workspace: { min: [0.2, -0.4, 0], max: [0.75, 0.4, 0.7] }

cameras:
  # Without a pose here, TF must give it. "etude calibrate" fills one in.
  - name: scene
    on: world
