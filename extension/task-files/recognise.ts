/** Other tools keep YAML in tasks/ folders too, Ansible above all, so the content decides. */
export function isTaskText(file: string, text: string): boolean {
  if (/\.task\.ya?ml$/i.test(file) || /^instruction:/m.test(text)) return true;
  const has = (keys: string) => new RegExp(`^(${keys}):`, "m").test(text);
  if (!/[/\\]tasks[/\\][^/\\]+$/.test(file))
    return has("extends") && has("robot|noise|success|objects");
  return has("extends|objects|success") || /^\s*\w*\s*$/.test(text);
}
