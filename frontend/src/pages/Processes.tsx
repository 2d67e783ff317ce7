import { Link } from "wouter";
import { api } from "../api/client";
import type { Trace } from "../api/types";
import { useApi } from "../api/useApi";
import { RecentRss, traceKey, useTraceHref } from "../charts/RecentRss";
import { Badge, ProfileTag } from "../components/Badge";
import { Ago } from "../components/figures";
import { Loaded, Nothing } from "../components/Loaded";
import { Page } from "../components/Page";
import { Panel } from "../components/Panel";
import { type Column, Table } from "../components/Table";
import { largest, Slope, TraceFlags, traceSource } from "../components/traceParts";
import { count, duration, megabytes, traceName } from "../format";
import { m } from "../messages";
import { useParams } from "../url";

const MOST_CHARTS = 6;
const FIRST_ROWS = 50;
// The whole fleet can be a thousand rows, and only the live ones change by the second.
const FLEET_REST_MS = 3000;

function figure(id: keyof Trace, label: string, cell: Column<Trace>["cell"]): Column<Trace> {
  const sort = (trace: Trace) => trace[id] as number | string | null;
  return { id, label, cell, sort, numeric: true, minor: id !== "last_kb" };
}

const columns: Column<Trace>[] = [
  {
    id: "name",
    label: m.processes.process,
    main: true,
    cell: (trace) => <Name trace={trace} />,
    sort: traceName,
  },
  figure("first_sample_at", m.processes.started, (trace) => <Ago time={trace.first_sample_at} />),
  figure("duration_s", m.processes.duration, (trace) => duration(trace.duration_s)),
  figure("samples", m.processes.samples, (trace) => count(trace.samples)),
  figure("base_kb", m.processes.base, (trace) => megabytes(trace.base_kb)),
  figure("peak_kb", m.processes.peak, (trace) => megabytes(trace.peak_kb)),
  figure("last_kb", m.processes.last, (trace) => megabytes(trace.last_kb)),
  figure("slope_mb_per_hour", m.processes.slope, (trace) => <Slope trace={trace} />),
  {
    id: "flags",
    label: m.processes.flags,
    cell: (trace) => <TraceFlags trace={trace} />,
    sort: (trace) => -trace.flags.length,
  },
];

export function Processes() {
  const [{ profile, all }, set] = useParams();
  const href = useTraceHref();
  const request = api.traces({ profile });
  const fleet = useApi(request, FLEET_REST_MS).data?.items ?? [];
  const answer = useApi(api.traces({ profile, live: true }));
  return (
    <Page title={m.processes.title} lead={m.processes.lead} requests={[request]}>
      <Loaded answer={answer}>
        {(page) => {
          const live = new Set(page.items.map(traceKey));
          const rows = [...page.items, ...fleet.filter((trace) => !live.has(traceKey(trace)))];
          const isCut = !all && rows.length > FIRST_ROWS;
          return (
            <>
              <div className="columns">
                {largest(page.items, MOST_CHARTS).map((trace) => (
                  <Panel
                    key={traceKey(trace)}
                    href={href(trace)}
                    aside={<TraceFlags trace={trace} />}
                    title={
                      <>
                        {traceName(trace)} <ProfileTag profile={trace.profile} />
                        <small>{traceSource(trace)}</small>
                      </>
                    }
                  >
                    <RecentRss traces={[trace]} height={130} label={m.processes.rss} />
                  </Panel>
                ))}
              </div>
              <Panel
                title={m.processes.fleet}
                note={
                  isCut && (
                    <button type="button" onClick={() => set({ all: true })}>
                      {m.showAll(rows.length)}
                    </button>
                  )
                }
              >
                {rows.length ? (
                  <Table
                    rows={rows}
                    columns={columns}
                    rowKey={traceKey}
                    limit={isCut ? FIRST_ROWS : undefined}
                  />
                ) : (
                  <Nothing page={page}>{m.processes.empty}</Nothing>
                )}
              </Panel>
            </>
          );
        }}
      </Loaded>
    </Page>
  );
}

function Name({ trace }: { trace: Trace }) {
  return (
    <>
      <span className="line">
        <Link className="name" href={useTraceHref()(trace)}>
          {traceName(trace)}
        </Link>
        <ProfileTag profile={trace.profile} />
        {trace.live && <Badge tone="good">{m.processes.live}</Badge>}
      </span>
      <span className="sub" title={trace.id}>
        {traceSource(trace)}
      </span>
    </>
  );
}
