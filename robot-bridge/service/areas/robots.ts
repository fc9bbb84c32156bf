import type { robotsRequests } from "../../protocol/areas/robots";
import type { Handlers } from "../handler";

export const robotsHandlers: Handlers<keyof typeof robotsRequests> = {};

export const robotsJobs = {};
