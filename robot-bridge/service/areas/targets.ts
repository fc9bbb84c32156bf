import type { targetsRequests } from "../../protocol/areas/targets";
import type { Handlers } from "../handler";

export const targetsHandlers = {} as Handlers<keyof typeof targetsRequests>;

export const targetsJobs = {};
