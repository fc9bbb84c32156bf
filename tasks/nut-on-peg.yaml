instruction: Put the yellow square nut over the grey square peg, all the way down
robot: panda
objects:
  - name: peg
    label: grey square peg
    shape: peg
    color: silver
    position: { x: [0.42, 0.6], y: [-0.22, 0.22] }
    yaw: [-3.14, 3.14]
  - name: nut
    label: yellow square nut
    shape: nut
    position: { x: [0.4, 0.6], y: [-0.25, 0.25] }
    yaw: [-3.14, 3.14]
    # Room for the hand beside the peg.
    gap: 0.08
success:
  all:
    - around: [nut, peg]
    - not: { lifted: [nut, 0.01] }
    - released: nut
