import type { targetsRequests } from "../../protocol/areas/targets";
import type { Handlers } from "../handler";

export const targetsHandlers: Handlers<keyof typeof targetsRequests> = {};

export const targetsJobs = {};
