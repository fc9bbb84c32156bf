import type { Frame } from "playwright-core";
import { expect } from "vitest";
import type { Editor } from "./editor";

/** Waits for the page, among all the webviews, that has something matching `selector`. */
export async function pageWith(editor: Editor, selector: string): Promise<Frame> {
  let found: Frame | undefined;
  await expect
    .poll(async () => {
      for (const frame of editor.page.frames().slice(1))
        if (
          await frame
            .locator(selector)
            .count()
            .catch(() => 0)
        )
          found = frame;
      return found && selector;
    })
    .toBe(selector);
  return found!;
}
