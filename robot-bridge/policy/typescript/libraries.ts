/** The folder of dist/ that holds TypeScript's declarations of the language itself. */
export const LIBRARY_FOLDER = "typescript-lib";
/** The build copies this one and all that it refers to. */
export const ROOT_LIBRARY = "lib.es2023.d.ts";
