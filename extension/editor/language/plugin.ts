// Runs inside the editor's TypeScript server, which passes in its own copy of the compiler.
import { basename, join } from "node:path";
import type ts from "typescript";
import { importsEtude } from "./imports";

const DECLARATIONS = join(import.meta.dirname, "etude.d.ts").replaceAll("\\", "/");

/** Complaints about top-level `await`, which a policy may use whatever a tsconfig.json says. */
const TOP_LEVEL_AWAIT_CODES = new Set([1309, 1378, 1432]);

/** Only a project that imports "etude" gets the declarations, so no other is offered its names. */
function resolveEtude(typescript: typeof ts, host: ts.LanguageServiceHost): void {
  const resolve = host.resolveModuleNameLiterals?.bind(host);
  if (!resolve) return;
  const resolvedModule = { resolvedFileName: DECLARATIONS, extension: typescript.Extension.Dts };
  const hasOwnCopy = () =>
    host.getScriptFileNames().some((file) => basename(file) === basename(DECLARATIONS));

  host.resolveModuleNameLiterals = (literals, ...rest) =>
    resolve(literals, ...rest).map((resolution, index) =>
      literals[index]?.text === "etude" && !hasOwnCopy() ? { resolvedModule } : resolution,
    );
}

const plugin: ts.server.PluginModuleFactory = ({ typescript }) => ({
  create({ languageService, languageServiceHost }) {
    resolveEtude(typescript, languageServiceHost);
    return {
      ...languageService,
      getSemanticDiagnostics(file) {
        const diagnostics = languageService.getSemanticDiagnostics(file);
        return diagnostics.filter(
          ({ code, file }) => !(TOP_LEVEL_AWAIT_CODES.has(code) && importsEtude(file?.text ?? "")),
        );
      },
    };
  },
});

export default plugin;
