import type { liveRequests } from "../../protocol/areas/live";
import { EtudeError } from "../../protocol/errors";
import type { Handlers } from "../handler";

const unsupported = () => Promise.reject(new EtudeError("UNSUPPORTED", "Not available yet."));

export const liveHandlers: Handlers<keyof typeof liveRequests> = {
  live: unsupported,
  resume: unsupported,
  console: unsupported,
  evaluateExpression: unsupported,
  fork: unsupported,
};

export const liveJobs = {};
