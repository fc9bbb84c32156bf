import type { scenesRequests } from "../../protocol/areas/scenes";
import type { Handlers } from "../handler";

export const scenesHandlers: Handlers<keyof typeof scenesRequests> = {};

export const scenesJobs = {};
