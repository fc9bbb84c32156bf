import type { ReactNode } from "react";
import { createRoot } from "react-dom/client";
import "./page.css";

export function mount(page: ReactNode): void {
  createRoot(document.getElementById("root")!).render(page);
}
