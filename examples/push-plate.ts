// @task push-plate
import { add, instruction, locate, moveBy, moveLinear, moveTo, normalize } from "etude";
import { openGripper, scale, subtract, toolPose, type Vec3 } from "etude";

const plate = await locate("plate");
const landmark = await locate(/up to the ([^,]+)/.exec(instruction())![1]);

const [dx, dy] = subtract(landmark.position, plate.position);
const ahead = normalize([dx, dy, 0]);
const radius = plate.size[0] / 2;
const behind = ([x, y]: Vec3, meters: number) => add([x, y, 0.014], scale(ahead, -meters));

// Two fingers side by side on the rim keep the plate from sliding off to one side.
await openGripper({ width: 0.05 });
const yaw = Math.atan(dy / dx);
await moveTo(toolPose(behind(plate.position, radius + 0.025), { yaw }), { approach: 0.08 });

const gap = 0.015;
const reach = landmark.size[0] / 2 + gap + 2 * radius + 0.005;
await moveLinear(behind(landmark.position, reach), { touch: plate, speed: 0.1 });
await moveBy(scale(ahead, -0.02));
await moveBy([0, 0, 0.1]);
