import { useSyncExternalStore } from "react";

function subscribe(onChange: () => void): () => void {
  const observer = new MutationObserver(onChange);
  observer.observe(document.body, { attributes: true });
  return () => observer.disconnect();
}

/** Changes with the editor's theme, for what is drawn on a canvas and so is beyond CSS. */
export const useTheme = (): string =>
  useSyncExternalStore(
    subscribe,
    () => `${document.body.className} ${document.body.dataset.vscodeThemeId}`,
  );

export const cssValue = (variable: string): string =>
  getComputedStyle(document.body).getPropertyValue(variable).trim();
