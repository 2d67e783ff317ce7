import { type ReactNode, useState } from "react";
import { Link } from "wouter";
import type { Query } from "../../api/client";
import { Badge, type Tone } from "../../components/Badge";
import { useHref, useParams } from "../../url";
import type { LogRecord } from "./api";
import { m } from "./messages";

const TONES: Record<string, Tone> = { WARNING: "warning", ERROR: "critical", CRITICAL: "critical" };
const FILTERS = ["level", "q", "conversation", "group", "range", "since", "until"];

export function useIsFiltered(): boolean {
  const [params] = useParams();
  return FILTERS.some((name) => params[name]);
}

export function Level({ level }: { level: string | null }) {
  const tone = TONES[level ?? ""];
  return (
    <span>
      {tone ? <Badge tone={tone}>{level}</Badge> : <span className="faint">{level}</span>}
    </span>
  );
}

/** Leads to the tail with one more filter. */
export function Narrow(props: { to: Query; title?: string; children: ReactNode }) {
  const [params] = useParams();
  const href = useHref()("/logs", { ...params, view: null, sort: null, cursor: null, ...props.to });
  return (
    <Link className="link" href={href} title={props.title} onClick={() => window.scrollTo(0, 0)}>
      {props.children}
    </Link>
  );
}

const FIRST_CHARS = 600;

export function Message({ record: { logger, message } }: { record: LogRecord }) {
  const [isWhole, setWhole] = useState(false);
  const isLong = message.length > FIRST_CHARS;
  return (
    <pre>
      <span className="muted">{logger}</span>{" "}
      {isLong && !isWhole ? `${message.slice(0, FIRST_CHARS)}…` : message}
      {isLong && (
        <button type="button" aria-expanded={isWhole} onClick={() => setWhole(!isWhole)}>
          {isWhole ? m.logs.less : m.logs.more}
        </button>
      )}
    </pre>
  );
}

export function Detail({ record: { detail, truncated } }: { record: LogRecord }) {
  return (
    <>
      {detail && <pre className="output">{detail}</pre>}
      {truncated && <span className="sub">{m.logs.truncated}</span>}
    </>
  );
}
