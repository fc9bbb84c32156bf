import { check, moveBy } from "etude";

/** Goes straight down until something pushes back, and fails if nothing does within reach. */
export async function lowerUntilContact(maxMeters: number, arm?: "left" | "right"): Promise<void> {
  const { stopped } = await moveBy([0, 0, -maxMeters], { untilForce: 3, ...(arm && { arm }) });
  check(stopped, `there is a surface within ${maxMeters} m below`);
}
