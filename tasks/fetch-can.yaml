instruction: Find the red can in the room and pick it up
robot: mobile-panda
objects:
  - name: dining table
    shape: table
    size: [0.6, 0.9, 0.72]
    color: brown
    position: { x: [1.6, 2.0], y: [-1.5, 1.5] }
    yaw: [-0.4, 0.4]
  - name: desk
    shape: table
    size: [0.5, 0.9, 0.78]
    color: white
    position: { x: [-1.5, 0.8], y: [1.7, 2.05] }
    yaw: [1.2, 1.9]
    gap: 0.3
  - name: side table
    shape: table
    size: [0.5, 0.5, 0.55]
    color: black
    position: { x: [-1.5, 1.0], y: [-2.0, -1.5] }
    yaw: [-0.8, 0.8]
    gap: 0.3
  - name: shelf
    shape: shelf
    size: [0.3, 0.8, 0.9]
    color: brown
    position: { x: [-2.2, -1.9], y: [-1.4, 1.2] }
    yaw: [2.9, 3.4]
    gap: 0.3
  # Tall enough to hide what is behind it, and often in the way.
  - name: pillar
    shape: box
    size: [0.3, 0.3, 1.5]
    color: grey
    fixed: true
    position: { x: [-1.1, -0.7], y: [-1.0, 1.0] }
    yaw: [-0.8, 0.8]
    gap: 0.5
  - name: crate
    shape: box
    size: [0.3, 0.4, 0.3]
    color: yellow
    mass: 8
    position: { x: [0.7, 1.0], y: [-1.0, 1.0] }
    yaw: [-3.14, 3.14]
    gap: 0.4
  - name: red can
    shape: can
    color: red
    on: &furniture [dining table, desk, side table, shelf]
    position: &anywhere { x: [-0.2, 0.2], y: [-0.35, 0.35] }
  - { name: green can, shape: can, color: green, on: *furniture, position: *anywhere, gap: 0.1 }
  - { name: blue can, shape: can, color: blue, on: *furniture, position: *anywhere, gap: 0.1 }
  - name: red box
    shape: box
    size: [0.06, 0.12, 0.08]
    color: red
    on: *furniture
    position: *anywhere
    yaw: [-3.14, 3.14]
    gap: 0.1
success:
  all:
    - lifted: [red can, 0.1]
    - holding: red can
