instruction: Lift the red cube that is nearest the blue marker
objects:
  - {
      name: near cube,
      label: red cube,
      shape: box,
      size: [0.04, 0.04, 0.04],
      color: red,
      position: { x: [0.45, 0.52], y: [0.04, 0.08] },
    }
  - {
      name: far cube,
      label: red cube,
      shape: box,
      size: [0.04, 0.04, 0.04],
      color: red,
      position: { x: [0.45, 0.52], y: [-0.18, -0.12] },
    }
  - {
      name: blue marker,
      shape: cylinder,
      size: [0.06, 0.06, 0.01],
      color: blue,
      position: { x: [0.45, 0.52], y: [0.18, 0.22] },
    }
success:
  lifted: [near cube, 0.05]
seeds: { debug: [51, 52], validation: [66, 67, 68] }
