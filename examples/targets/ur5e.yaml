# A UR5e with a Robotiq 2F-85, and a RealSense on the wrist.
# Copy it to targets/ in your project, then: etude targets preflight ur5e
version: 1
ros2:
  url: ws://localhost:9090
  preset: ur
  cameras:
    wrist: { namespace: /camera/camera }

arms:
  # From here the wrist camera sees the table.
  - home: [-0.28, -1.64, 1.66, -1.59, -1.57, -0.28]

table: { height: 0 }
# The point between the fingertips stays in this box. Measure your own cell.
workspace: { min: [0.2, -0.4, 0], max: [0.75, 0.4, 0.7] }

cameras:
  # Without a pose here, TF must give it. "etude calibrate" fills one in.
  - name: wrist
    on: tool
