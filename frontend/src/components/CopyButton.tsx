import { useState } from "react";
import { m } from "../messages";

/** Nothing where the browser offers no clipboard, as over plain HTTP beyond loopback. */
export function CopyButton({ text, title }: { text: string; title?: string }) {
  const [copied, setCopied] = useState<string>();
  if (!navigator.clipboard) return null;
  const copy = () => navigator.clipboard.writeText(text).then(() => setCopied(text));
  return (
    <button type="button" title={title} onClick={copy}>
      {copied === text ? m.shell.copied : m.shell.copy}
    </button>
  );
}

export function Command({ text, title }: { text: string; title: string }) {
  return (
    <span className="line">
      <code className="branch">{text}</code>
      <CopyButton text={text} title={title} />
    </span>
  );
}
