import type { historyRequests } from "../../protocol/areas/history";
import type { Handlers } from "../handler";

export const historyHandlers: Handlers<keyof typeof historyRequests> = {};

export const historyJobs = {};
