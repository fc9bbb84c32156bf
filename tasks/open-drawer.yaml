instruction: Open the top drawer of the cabinet by at least 14 cm
robot: panda
objects:
  - name: cabinet
    label: brown cabinet
    shape: cabinet
    position: { x: [0.44, 0.56], y: [0.38, 0.44] }
    yaw: [1.35, 1.85]
  - name: basket
    shape: basket
    position: { x: [0.44, 0.56], y: [-0.44, -0.38] }
    yaw: [-1.85, -1.35]
  - name: blue bowl
    shape: bowl
    position: { x: [0.66, 0.72], y: [-0.15, 0.15] }
success:
  all:
    - joint: [cabinet/top drawer, 0.14, 0.2]
    - joint: [cabinet/middle drawer, 0, 0.01]
    - joint: [cabinet/bottom drawer, 0, 0.01]
    - released: cabinet
variations:
  position:
    swap: [cabinet, basket]
  instruction:
    instruction: Open the middle drawer of the cabinet by at least 14 cm
    success:
      all:
        - joint: [cabinet/middle drawer, 0.14, 0.2]
        - joint: [cabinet/top drawer, 0, 0.01]
        - joint: [cabinet/bottom drawer, 0, 0.01]
        - released: cabinet
