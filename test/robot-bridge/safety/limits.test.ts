import { expect, test } from "vitest";
import { Chain } from "../../../robot-bridge/motion/chain";
import { jointLine } from "../../../robot-bridge/motion/paths";
import { overspeedOf, timePath } from "../../../robot-bridge/motion/timing";
import { checkMotion } from "../../../robot-bridge/safety/limits";
import { pointsFrom } from "../../../robot-bridge/safety/pieces";
import { slowed } from "../../../robot-bridge/targets/outside/setup";
import { PANDA } from "../../../robot-bridge/targets/sim/robots/panda";

const [arm] = PANDA.arms;
const { home } = arm;
const toward = (goal: number[], speed = 0.25, from = home) =>
  timePath(new Chain(slowed(PANDA, speed), arm), jointLine(from, goal), 2);
const check = (rows: number[][], cell = {}) =>
  checkMotion({ robot: PANDA, keepOut: [], ...cell } as any, {
    arm: 0,
    rows,
    speed: 0.25,
    posturesAt: () => [{ joints: home, gripperWidth: 0.08 }],
  });
const turned = home.with(0, 1.5);

test("each limit refuses a motion that breaks it only on the way", async () => {
  await check(toward(turned));
  await expect(check(toward(turned, 0.5))).rejects.toThrow(/above its limit/);
  await expect(check(toward(turned).slice(0, 40))).rejects.toThrow(/acceleration/);
  await expect(check(toward(home.with(0, 3.2)))).rejects.toThrow(/outside/);
  await expect(check([home, home.with(2, NaN)])).rejects.toThrow(/not finite/);
  await expect(check(toward([0, 0.3, 0, -3.05, 0, 0.3, 0.8]))).rejects.toThrow(
    /hit the robot itself/,
  );
  const [x, y, z] = new Chain(PANDA, arm).toolPose(home.with(0, 0.75)).position;
  const keepOut = [{ name: "lamp", min: [x, y, z], max: [x + 0.01, y + 0.01, z + 0.06] }];
  await expect(check(toward(turned), { keepOut })).rejects.toThrow(/keep-out zone "lamp"/);
});

test("an arm outside its workspace may come back, but not go further", async () => {
  const workspace = { min: [-1, -1, 0], max: [1, 0.05, 1] };
  await check(toward(home, 0.25, home.with(0, 0.5)), { workspace });
  await expect(check(toward(turned, 0.25, home.with(0, 0.5)), { workspace })).rejects.toThrow(
    /workspace/,
  );
});

test("every piece ends at rest on the path, within the joints' limits and 0.6 s of its start", () => {
  const rows = toward(turned);
  const chain = new Chain(PANDA, arm);
  for (let first = 0; first < rows.length; first += 5) {
    const points = pointsFrom(rows, first, chain.joints);
    const last = points.at(-1)!;
    expect(last.velocities).toEqual(home.map(() => 0));
    expect(last.positions[0]).toBeLessThanOrEqual(
      rows[Math.min(first + 30, rows.length - 1)][0] + 1e-9,
    );
    expect(
      overspeedOf(
        chain,
        points.map(({ positions }) => positions),
      ),
    ).toBeLessThan(1);
  }
});
