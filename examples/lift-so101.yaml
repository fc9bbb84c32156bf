instruction: Pick up the red cube and lift it at least 10 cm
robot: so101
objects:
  - name: red cube
    shape: box
    size: [0.025, 0.025, 0.025]
    color: red
    position: { x: [0.17, 0.27], y: [-0.12, 0.12] }
    yaw: [-3.14, 3.14]
success:
  all:
    - lifted: [red cube, 0.1]
    - holding: red cube
