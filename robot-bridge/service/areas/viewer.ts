import type { viewerRequests } from "../../protocol/areas/viewer";
import type { Handlers } from "../handler";

export const viewerHandlers: Handlers<keyof typeof viewerRequests> = {};

export const viewerJobs = {};
