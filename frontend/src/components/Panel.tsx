import type { ReactNode } from "react";
import { Link } from "wouter";

interface Props {
  title?: ReactNode;
  href?: string;
  aside?: ReactNode;
  note?: ReactNode;
  children: ReactNode;
}

export function Panel({ title, href, aside, note, children }: Props) {
  return (
    <section className="panel">
      {title && (
        <header>
          <h2>{href ? <Link href={href}>{title}</Link> : title}</h2>
          {aside && <div className="line">{aside}</div>}
        </header>
      )}
      {children}
      {note && <footer>{note}</footer>}
    </section>
  );
}

/** Says what would fill the space. Words in `backticks` are commands. */
export function Empty({ children }: { children: string }) {
  const [before, ...rest] = children.split("`");
  return (
    <p className="empty">
      {before}
      {rest.map((part, index) => (index % 2 ? part : <code key={part}>{part}</code>))}
    </p>
  );
}
