import type * as vscode from "vscode";
import { errorInfoOf, EtudeError } from "../../../robot-bridge/protocol/errors";
import { languageOf } from "../../../robot-bridge/protocol/languages";
import type { Bridge } from "../../../robot-bridge/protocol/requests";
import { allowsUnconfined, askingOnce } from "./consent";
import { interpreterFor } from "./interpreter";

interface Code {
  policy?: string;
  language?: string;
}

/** A fork without a policy runs its trace's, of whichever language. */
const mayRunPython = (method: string, { policy, language }: Code): boolean =>
  policy === undefined
    ? language === "python" || method === "fork"
    : languageOf(policy).id === "python";

/** Gives each request for Python the person's interpreter and, where it is needed, their consent. */
export function withPython(bridge: Bridge, log: vscode.LogOutputChannel): Bridge {
  const consents = askingOnce();
  return {
    async request(method, params, options) {
      const {
        folder: given,
        project = given,
        code,
      } = params as Record<string, string> & { code?: Code };
      const isNested = method === "imports";
      if (!mayRunPython(method, isNested ? code! : (params as Code)))
        return bridge.request(method, params, options);

      const python = await interpreterFor(project, log);
      const send = (allowUnconfined: boolean) => {
        const added = { python, allowUnconfined };
        const whole = { ...params, ...(isNested ? { code: { ...code, ...added } } : added) };
        return bridge.request(method, whole, options);
      };
      try {
        return await send(allowsUnconfined());
      } catch (error) {
        const info = errorInfoOf(error);
        if (info.code !== "NO_SANDBOX") throw error;
        if (await consents(info.message)) return send(true);
        const hint = "To run it unconfined, switch on the setting etude.python.allowUnconfined.";
        throw EtudeError.from({ ...info, hint });
      }
    },
  };
}
