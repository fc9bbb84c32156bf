const ETUDE_IMPORT = /^(?![ \t]*(?:\/\/|\/?\*))[^"'`\n]*\b(?:from|import)\s*(["'])etude\1/m;

export const importsEtude = (text: string): boolean =>
  text.includes("etude") && ETUDE_IMPORT.test(text);
