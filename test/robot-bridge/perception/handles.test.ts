import { expect, test } from "vitest";
import { play } from "../../support/episode";

test.each([56, 57, 61])(
  "a drawer's handle has a grasp from the front, on seed %i",
  async (seed) => {
    const { error } = await play(
      `const [handle, cabinet] = [await locate("top drawer handle"), await locate("cabinet")];
    const across = transformPoint({ position: [0, 0, 0], wxyz: handle.wxyz }, [0, 1, 0]);
    const inwards = scale(across, Math.sign(across[1] * (cabinet.position[1] - handle.position[1])));
    await planGrasps(handle, { direction: add(inwards, [0, 0, -0.5]) });`,
      "open-drawer",
      { seed },
    );
    expect(error).toBeUndefined();
  },
);

test("a pot's flat handle is not taken for a fat rod", async () => {
  const { calls } = await play('await locateAll("handle");', "two-arm-lift", { seed: 53 });
  expect(calls[0].result.map(({ size }) => size[2] < 0.02)).toEqual([true, true]);
});
