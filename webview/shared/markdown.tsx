import { memo } from "react";
import ReactMarkdown, { type Components } from "react-markdown";
import remarkGfm from "remark-gfm";
import "./markdown.css";

const PLUGINS = [remarkGfm];

// Defined once: a new component on each render would remount its nodes and lose the selection.
const COMPONENTS: Components = {
  img: ({ alt }) => <span className="muted">[{alt || "image"}]</span>,
  a: ({ href, children }) =>
    href && /^https?:/.test(href) ? (
      <a href={href} title={href}>
        {children}
      </a>
    ) : (
      <>{children}</>
    ),
};

/** A model's text. HTML stays text, and no picture is fetched. */
export const Markdown = memo(function Markdown({ text }: { text: string }) {
  return (
    <div className="markdown">
      <ReactMarkdown remarkPlugins={PLUGINS} components={COMPONENTS}>
        {text}
      </ReactMarkdown>
    </div>
  );
});
