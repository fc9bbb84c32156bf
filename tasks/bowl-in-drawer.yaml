instruction: Open the top drawer of the cabinet, put the orange bowl in it, and close it
robot: panda
objects:
  - name: cabinet
    label: brown cabinet
    shape: cabinet
    position: { x: [0.44, 0.56], y: [0.38, 0.44] }
    yaw: [1.35, 1.85]
  - name: orange bowl
    shape: bowl
    position: { x: [0.4, 0.6], y: [-0.32, -0.12] }
  - name: plate
    label: white plate
    shape: plate
    position: { x: [0.35, 0.7], y: [-0.36, -0.1] }
    gap: 0.03
success:
  all:
    - in: [orange bowl, cabinet/top drawer]
    - upright: orange bowl
    - joint: [cabinet/top drawer, 0, 0.01]
    - released: cabinet
