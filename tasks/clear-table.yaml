instruction: "Clear the table: put everything into the brown basket"
robot: panda
objects:
  - name: basket
    label: brown basket
    shape: basket
    color: brown
    position: { x: [0.42, 0.56], y: [0.24, 0.32] }
    yaw: [-3.14, 3.14]
  - name: red cube
    shape: box
    size: [0.04, 0.04, 0.04]
    color: red
    position: &table { x: [0.35, 0.65], y: [-0.32, 0.08] }
    yaw: [-3.14, 3.14]
    gap: 0.04
  - name: green block
    shape: box
    size: [0.07, 0.03, 0.03]
    color: green
    position: *table
    yaw: [-3.14, 3.14]
    gap: 0.04
  - name: blue cylinder
    shape: cylinder
    size: [0.045, 0.045, 0.07]
    color: blue
    position: *table
    gap: 0.04
  - name: yellow sponge
    shape: sponge
    color: yellow
    position: *table
    yaw: [-3.14, 3.14]
    gap: 0.04
success:
  all:
    - in: [red cube, basket]
    - in: [green block, basket]
    - in: [blue cylinder, basket]
    - in: [yellow sponge, basket]
    - released: red cube
    - released: green block
    - released: blue cylinder
    - released: yellow sponge
    - upright: basket
