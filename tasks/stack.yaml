instruction: Stack the red cube on the green cube
robot: panda
objects:
  - name: red cube
    shape: box
    size: [0.04, 0.04, 0.04]
    color: red
    position: { x: [0.38, 0.62], y: [-0.2, 0.2] }
    yaw: [-3.14, 3.14]
  - name: green cube
    shape: box
    size: [0.05, 0.05, 0.05]
    color: green
    position: { x: [0.38, 0.62], y: [-0.2, 0.2] }
    yaw: [-3.14, 3.14]
success:
  all:
    - on: [red cube, green cube]
    - released: red cube
