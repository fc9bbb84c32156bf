instruction: Lift the red bar from between the two rails
objects:
  - {
      name: red bar,
      shape: box,
      size: [0.1, 0.025, 0.04],
      color: red,
      position: { x: [0.48, 0.52], y: [-0.002, 0.002] },
    }
  - {
      name: left rail,
      shape: box,
      size: [0.2, 0.03, 0.04],
      color: gray,
      fixed: true,
      position: { x: 0.5, y: 0.06 },
    }
  - {
      name: right rail,
      shape: box,
      size: [0.2, 0.03, 0.04],
      color: gray,
      fixed: true,
      position: { x: 0.5, y: -0.06 },
    }
success:
  lifted: [red bar, 0.05]
seeds: { debug: [51, 52], validation: [66, 67, 68] }
