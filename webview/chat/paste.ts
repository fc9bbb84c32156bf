import type { ClipboardEvent } from "react";
import type { Picture } from "../../robot-bridge/protocol/image";
import { host } from "./host";

/** A larger picture costs more tokens and tells a model no more. */
const MAX_SIDE_PIXELS = 1024;

async function pictureOf(file: File): Promise<Picture> {
  const bitmap = await createImageBitmap(file);
  const scale = Math.min(1, MAX_SIDE_PIXELS / Math.max(bitmap.width, bitmap.height));
  const scaled = (pixels: number) => Math.max(1, Math.round(pixels * scale));
  const [width, height] = [scaled(bitmap.width), scaled(bitmap.height)];
  const canvas = Object.assign(document.createElement("canvas"), { width, height });
  const context = canvas.getContext("2d")!;
  // JPEG would turn what is transparent black.
  context.fillStyle = "white";
  context.fillRect(0, 0, width, height);
  context.drawImage(bitmap, 0, 0, width, height);
  const base64 = canvas.toDataURL("image/jpeg", 0.9).split(",")[1]!;
  return { mimeType: "image/jpeg", base64, width, height, camera: "pasted" };
}

export function pastePictures(event: ClipboardEvent): void {
  for (const file of event.clipboardData.files) {
    if (!file.type.startsWith("image/")) continue;
    event.preventDefault();
    void pictureOf(file)
      .catch(() => undefined)
      .then((picture) => host.post({ type: "paste", picture }));
  }
}
