/** Text that is HTML already. Only `html` makes it. */
class Markup {
  constructor(readonly text: string) {}
}
export type { Markup };

type Content = Markup | string | number | false | null | undefined | Content[];

function render(content: Content): string {
  if (content instanceof Markup) return content.text;
  if (Array.isArray(content)) return content.map(render).join("");
  if (content === false || content === null || content === undefined) return "";
  return String(content)
    .replace(/\p{Bidi_Control}/gu, "")
    .replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** Escapes whatever is put in, so that names, instructions and reasons stay text. */
export const html = (parts: TemplateStringsArray, ...contents: Content[]): Markup =>
  new Markup(parts.map((part, index) => part + render(contents[index])).join(""));
