/** Lifts the red cube, but only if it grasps no higher than the grasp that was planned. */
export const liftPolicy = (tooHighMeters: number) =>
  `import { closeGripper, locate, moveBy, moveTo, openGripper, planGrasps } from "etude";

const cube = await locate("red cube");
const [{ pose }] = await planGrasps(cube);
const [x, y, z] = pose.position;
await openGripper();
await moveTo({ ...pose, position: [x, y, z + ${tooHighMeters}] }, { approach: 0.1 });
await closeGripper();
await moveBy([0, 0, 0.15]);
`;

/** Few seeds keep the tests quick. The word "classified" must never reach a model. */
export const SMALL_TASK = `# classified comment
instruction: Hoist the red cube
objects:
  - { name: classified thing, label: red cube, shape: box, size: [0.04, 0.04, 0.04], color: red,
      position: { x: [0.45, 0.55], y: [-0.1, 0.1] } }
success:
  lifted: [classified thing, 0.1]
seeds: { debug: [51, 52], validation: [66], heldout: [1, 2] }
`;
