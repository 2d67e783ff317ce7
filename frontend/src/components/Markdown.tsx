import { lazy, Suspense } from "react";

const Renderer = lazy(() => import("./MarkdownRenderer"));

export function Markdown({ text }: { text: string }) {
  return (
    <div className="markdown">
      <Suspense>
        <Renderer text={text} />
      </Suspense>
    </div>
  );
}
