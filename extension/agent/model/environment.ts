import { EtudeError } from "../../../robot-bridge/protocol/errors";
import type { ModelClient } from "./client";
import { listModels, OPENAI_URL, OpenAiClient } from "./openai";

const MAX_NAMES_SHOWN = 12;

/** The model that OPENAI_BASE_URL and OPENAI_API_KEY lead to. With neither, nothing is contacted. */
export async function modelFromEnvironment(
  { model, contextTokens }: { model?: string; contextTokens?: number },
  environment: NodeJS.ProcessEnv = process.env,
): Promise<ModelClient> {
  const apiKey = environment.OPENAI_API_KEY?.trim();
  const baseUrl = environment.OPENAI_BASE_URL?.trim() || (apiKey && OPENAI_URL);
  if (!baseUrl) {
    throw new EtudeError("NO_MODEL", "No model is configured.", {
      hint: `Set OPENAI_API_KEY for OpenAI, or OPENAI_BASE_URL for a compatible server${model ? "" : ", and pass --model"}.`,
    });
  }
  if (!model) {
    // A local server often has just one.
    const names =
      baseUrl === OPENAI_URL ? [] : await listModels({ baseUrl, apiKey }).catch(() => []);
    if (names.length !== 1) {
      const choices = names.slice(0, MAX_NAMES_SHOWN).join(", ");
      throw new EtudeError("NO_MODEL", "No model is named.", {
        hint: `Pass --model NAME.${choices && ` The server has: ${choices}.`}`,
      });
    }
    model = names[0]!;
  }
  return new OpenAiClient({
    baseUrl,
    apiKey,
    model,
    contextTokens,
    api: environment.ETUDE_MODEL_API,
  });
}
