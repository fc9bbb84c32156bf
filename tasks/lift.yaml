instruction: Pick up the red cube and lift it at least 10 cm
robot: panda
objects:
  - name: red cube
    shape: box
    size: [0.04, 0.04, 0.04]
    color: red
    position: { x: [0.38, 0.62], y: [-0.2, 0.2] }
    yaw: [-3.14, 3.14]
success:
  all:
    - lifted: [red cube, 0.1]
    - holding: red cube
