import { EtudeError } from "../../../robot-bridge/protocol/errors";

/** The `info` of the EtudeError that `action` throws. Anything else fails the test. */
export async function failureOf(action) {
  try {
    await action();
  } catch (error) {
    if (error instanceof EtudeError) return error.info;
    throw error;
  }
  throw new Error("Expected an error, and there was none.");
}
