import type { ReactNode } from "react";
import type { Usage } from "../api/types";
import { cost, count, fromNow, isPartlyPriced, tokens, zonedMoment } from "../format";
import { m } from "../messages";
import { useNow } from "../useNow";
import type { Tone } from "./Badge";

export function Unknown({ text = m.unknown, title }: { text?: string; title?: string }) {
  return (
    <span className="faint" title={title}>
      {text}
    </span>
  );
}

export function Ago({ time, otherwise }: { time: string | null; otherwise?: string }) {
  const isNear = time !== null && Math.abs(Date.parse(time) - Date.now()) < 90_000;
  const now = useNow(isNear ? 1000 : 30_000);
  if (!time) return <Unknown text={otherwise} />;
  return (
    <time dateTime={time} title={zonedMoment(time)}>
      {fromNow(time, now)}
    </time>
  );
}

export function Cost({ usage }: { usage: Usage }) {
  if (!usage.cost_usd) return <Unknown text={cost(usage)} />;
  return <span title={isPartlyPriced(usage) ? m.usage.partial : undefined}>{cost(usage)}</span>;
}

export function Tokens({ value }: { value: number | null }) {
  return value === null ? <Unknown /> : <span title={count(value)}>{tokens(value)}</span>;
}

export function Meter({ share, tone = "accent" }: { share: number; tone?: Tone }) {
  return (
    <span className={`meter ${tone}`} aria-hidden="true">
      <span style={{ width: `${Math.min(share, 1) * 100}%` }} />
    </span>
  );
}

export function Stats({ children }: { children: ReactNode }) {
  return <dl className="stats">{children}</dl>;
}

export function Stat(props: { label: string; note?: string; children: ReactNode }) {
  return (
    <div>
      <dt>{props.label}</dt>
      <dd>{props.children}</dd>
      {props.note && <dd className="note">{props.note}</dd>}
    </div>
  );
}

/** Lists labelled values, and leaves out those that are null. */
export function Facts({ facts }: { facts: Record<string, ReactNode> }) {
  const given = Object.entries(facts).filter(([, value]) => value != null);
  return (
    <dl className="facts">
      {given.map(([label, value]) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}
