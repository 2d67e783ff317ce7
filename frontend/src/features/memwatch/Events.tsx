import { Link } from "wouter";
import type { Query } from "../../api/client";
import type { Problem, Schemas } from "../../api/types";
import { SLOW_REST_MS, useApi } from "../../api/useApi";
import type { ChartMark } from "../../charts/marks";
import { Badge } from "../../components/Badge";
import { Problems } from "../../components/Loaded";
import { Panel } from "../../components/Panel";
import { moment, nameIn } from "../../format";
import { itemPath, useHref } from "../../url";
import { useEventMarks } from "../events";
import type { Trace } from "./api";
import { memwatchApi } from "./api";
import { m } from "./messages";

type Mark = Schemas["Mark"];

export interface Marks {
  /** The newest comes first. */
  marks: (ChartMark & { href?: string })[];
  total: number;
  problems: Problem[];
}

const MOST_ROWS = 12;
// The traces and the timeline date one start, or one crash, this closely.
const SAME_EVENT_S = 120;
const ENDINGS = ["gateway_crashed", "gateway_stopped"];
const TOLD_AS: Record<string, string> = { restart: "gateway_started", upgrade: "hermes_upgraded" };

function detail({ kind, subject, previous_version, session_id }: Mark): string | null {
  if (kind === "restart") return subject && nameIn(m.processes.roles, subject);
  if (kind !== "upgrade") return subject ?? session_id;
  return m.processes.marks.upgrade(previous_version ?? m.unknown, subject ?? m.unknown);
}

const seconds = (time: string | null) => Date.parse(time ?? "") / 1000 || 0;
const iso = (t: number) => new Date(t * 1000).toISOString();

/** Returns what happened in a trace's profile: the timeline's events, and its sessions' own. */
export function useMarks(trace: Trace, query: Query): Marks {
  const { profile, live } = trace;
  const href = useHref();
  const page = useApi(memwatchApi.marks(trace.id, { ...query, profile }), SLOW_REST_MS).data;
  const [first, last] = [seconds(trace.first_sample_at), seconds(trace.last_sample_at)];
  const [from, to] = [
    Number(query.since) || first,
    Number(query.until) || (live ? Infinity : last),
  ];
  const since = iso(Math.max(Math.min(from, first), 0));
  const until = live ? undefined : iso(last + SAME_EVENT_S);
  const events = useEventMarks(profile ? { profile, since, until } : undefined)
    // What ended a process comes just after its last sample, and is drawn there.
    .map((event) =>
      ENDINGS.includes(event.kind) ? { ...event, x: Math.min(event.x, last) } : event,
    )
    .filter(({ x }) => from <= x && x <= to);
  const isTold = ({ kind, t }: Mark) =>
    events.some((event) => event.kind === TOLD_AS[kind] && Math.abs(event.x - t) < SAME_EVENT_S);
  const own = (page?.items ?? [])
    .filter((mark) => !isTold(mark))
    .map((mark) => ({
      x: mark.t,
      label: m.processes.marks.kinds[mark.kind],
      detail: detail(mark),
      href: mark.session_id
        ? href(itemPath("conversations", mark.session_id), { of: profile })
        : undefined,
    }));
  const marks = [...events, ...own].sort((a, b) => b.x - a.x);
  const unfetched = page ? page.total - page.items.length : 0;
  return { marks, total: marks.length + unfetched, problems: page?.problems ?? [] };
}

export function Events({ marks, total, problems }: Marks) {
  if (!total && !problems.length) return null;
  const more = total > MOST_ROWS && <span>{m.andMore(total - MOST_ROWS)}</span>;
  return (
    <Panel
      title={m.processes.marks.title}
      note={
        <>
          {m.processes.marks.note} {more}
        </>
      }
    >
      <Problems problems={problems} />
      <ul className="rows">
        {marks.slice(0, MOST_ROWS).map(({ x, label, detail, href }) => (
          <li key={`${x} ${label} ${href} ${detail}`} className="line">
            <span className="muted">{moment(x * 1000)}</span>
            <Badge>{label}</Badge>
            {href ? <Link href={href}>{detail}</Link> : detail}
          </li>
        ))}
      </ul>
    </Panel>
  );
}
