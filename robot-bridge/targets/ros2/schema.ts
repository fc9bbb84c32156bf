import { z } from "zod";

/** The `ros2:` section of a target file. */
export const Ros2Section = z.strictObject({
  url: z.string().describe("Of rosbridge, such as ws://robot.local:9090."),
});
export type Ros2Section = z.infer<typeof Ros2Section>;
