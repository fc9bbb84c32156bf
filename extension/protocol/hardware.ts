import { z } from "zod";
import type {
  OperatorPrompt,
  Preflight,
  TargetEvent,
  TargetStatus,
} from "../../robot-bridge/protocol/areas/targets";
import type { MeshBody } from "../../robot-bridge/protocol/meshes";

export const FromHardwarePage = z.discriminatedUnion("type", [
  z.object({ type: z.enum(["ready", "stop", "disarm", "preflight", "reconnect"]) }),
  /** Only asks: the editor's own dialog decides. */
  z.object({ type: z.literal("arm"), speed: z.number().min(0.01).max(1), preview: z.boolean() }),
  z.object({ type: z.literal("answer"), id: z.int(), choice: z.string() }),
]);
export type FromHardwarePage = z.infer<typeof FromHardwarePage>;

type EventOf<Type> = Extract<TargetEvent, { type: Type }>;

export type Cell = Pick<EventOf<"connected">, "robot" | "workspace" | "keepOut"> & {
  bodies: MeshBody[];
};

/** Each field replaces the one that the page holds; null clears it. */
export interface HardwareView {
  cell?: Cell;
  status?: TargetStatus;
  state?: EventOf<"state">;
  preflight?: Preflight | null;
  prompt?: OperatorPrompt | null;
}
