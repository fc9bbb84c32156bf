instruction: The green cube is on the red cube. Stack them the other way up, red on green
robot: panda
objects:
  - name: red cube
    shape: box
    size: [0.045, 0.045, 0.045]
    color: red
    position: { x: [0.38, 0.62], y: [-0.2, 0.2] }
    yaw: [-3.14, 3.14]
  - name: green cube
    shape: box
    size: [0.04, 0.04, 0.04]
    color: green
    on: red cube
    position: { x: [-0.008, 0.008], y: [-0.008, 0.008] }
    yaw: [-3.14, 3.14]
success:
  all:
    - on: [red cube, green cube]
    - released: red cube
    - released: green cube
