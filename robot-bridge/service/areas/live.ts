import type { liveRequests } from "../../protocol/areas/live";
import type { Handlers } from "../handler";

export const liveHandlers: Handlers<keyof typeof liveRequests> = {};

export const liveJobs = {};
