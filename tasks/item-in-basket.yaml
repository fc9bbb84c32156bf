instruction: Put the red can in the basket
robot: panda
objects:
  - name: basket
    shape: basket
    position: { x: [0.42, 0.58], y: [0.25, 0.33] }
    yaw: [-0.5, 0.5]
  - name: red can
    shape: can
    mass: [0.2, 0.4]
    position: { x: [0.38, 0.64], y: [-0.1, 0.04] }
    gap: 0.04
  - name: green bottle
    shape: bottle
    position: { x: [0.38, 0.62], y: [-0.34, -0.2] }
    gap: 0.05
  - name: blue can
    shape: can
    size: [0.07, 0.07, 0.05]
    position: { x: [0.34, 0.66], y: [-0.34, 0.04] }
    gap: 0.04
  - name: orange box
    shape: box
    size: [0.07, 0.04, 0.09]
    position: { x: [0.34, 0.66], y: [-0.34, 0.04] }
    yaw: [-3.14, 3.14]
    gap: 0.04
success:
  all:
    - in: [red can, basket]
    - released: red can
    - upright: basket
    - not:
        any:
          - in: [green bottle, basket]
          - in: [blue can, basket]
          - in: [orange box, basket]
variations:
  position:
    swap: [red can, green bottle]
  instruction:
    instruction: Put the green bottle in the basket
    success:
      all:
        - in: [green bottle, basket]
        - released: green bottle
        - upright: basket
        - not:
            any:
              - in: [red can, basket]
              - in: [blue can, basket]
              - in: [orange box, basket]
