instruction: Put the red block on the stand
objects:
  - {
      name: red block,
      shape: box,
      size: [0.035, 0.035, 0.08],
      color: red,
      position: { x: [0.45, 0.52], y: [-0.1, -0.06] },
    }
  - {
      name: stand,
      shape: cylinder,
      size: [0.1, 0.1, 0.03],
      color: white,
      fixed: true,
      position: { x: [0.45, 0.52], y: [0.08, 0.12] },
    }
success:
  all:
    - on: [red block, stand]
    - released: red block
seeds: { debug: [51, 52], validation: [66, 67, 68] }
