import type { ReactNode } from "react";
import { Link } from "wouter";
import { Badge, ProfileTag } from "../../components/Badge";
import { Ago } from "../../components/figures";
import { Panel } from "../../components/Panel";
import { type Column, Table } from "../../components/Table";
import { duration, megabytes } from "../../format";
import { useParams } from "../../url";
import type { Trace } from "./api";
import { m } from "./messages";
import {
  Growth,
  growthOf,
  isBriefChild,
  isLeak,
  TraceFlags,
  traceKey,
  traceName,
  traceSource,
  useTraceHref,
  Verdict,
} from "./traceParts";

const FIRST_ROWS = 50;

function figure(id: keyof Trace, label: string, cell: Column<Trace>["cell"]): Column<Trace> {
  const sort = (trace: Trace) => trace[id] as number | string | null;
  return { id, label, cell, sort, numeric: true, minor: id !== "last_kb" };
}

const figures: Column<Trace>[] = [
  figure("first_sample_at", m.processes.started, (trace) => <Ago time={trace.first_sample_at} />),
  figure("duration_s", m.processes.duration, (trace) => (
    <>
      {duration(trace.duration_s)}
      <span className="sub">{m.processes.samples(trace.samples)}</span>
    </>
  )),
  figure("base_kb", m.processes.base, (trace) => megabytes(trace.base_kb)),
  figure("peak_kb", m.processes.peak, (trace) => megabytes(trace.peak_kb)),
  figure("last_kb", m.processes.last, (trace) => megabytes(trace.last_kb)),
  {
    ...figure("slope_mb_per_hour", m.processes.growth, (trace) => (
      <>
        <Growth trace={trace} />
        <TraceFlags trace={trace} />
      </>
    )),
    sort: growthOf,
  },
  {
    id: "verdict",
    label: m.processes.verdict,
    cell: (trace) => <Verdict trace={trace} />,
    sort: (trace) =>
      isLeak(trace) ? -(trace.growth_mb_per_hour ?? 0) : Number(trace.verdict !== "stable"),
  },
];

interface Props {
  traces: Trace[];
  /** These are never folded away. */
  chosen?: Trace[];
  /** This is drawn before each name. */
  control?: (trace: Trace) => ReactNode;
  /** This is shown when there are no traces. */
  children: ReactNode;
}

export function TraceTable({ traces: given, chosen, control, children }: Props) {
  const [{ all, brief }, set] = useParams();
  const isFolded = (trace: Trace) => isBriefChild(trace) && !chosen?.includes(trace);
  const briefCount = given.filter(isFolded).length;
  const traces = brief ? given : given.filter((trace) => !isFolded(trace));
  const isCut = !all && traces.length > FIRST_ROWS;
  const name: Column<Trace> = {
    id: "name",
    label: m.processes.process,
    main: true,
    sort: traceName,
    cell: (trace) => (
      <div className="chooser">
        {control?.(trace)}
        <Name trace={trace} />
      </div>
    ),
  };
  const showAll = (
    <button type="button" onClick={() => set({ all: true })}>
      {m.showAll(traces.length)}
    </button>
  );
  const foldBrief = (
    <button
      type="button"
      aria-expanded={Boolean(brief)}
      onClick={() => set({ brief: brief ? null : true })}
    >
      {brief ? m.processes.hideBrief : m.processes.showBrief(briefCount)}
    </button>
  );
  return (
    <Panel
      title={m.processes.allTraces}
      aside={briefCount > 0 && foldBrief}
      note={isCut && showAll}
    >
      {given.length ? (
        <Table
          rows={traces}
          columns={[name, ...figures]}
          rowKey={traceKey}
          limit={isCut ? FIRST_ROWS : undefined}
        />
      ) : (
        children
      )}
    </Panel>
  );
}

function Name({ trace }: { trace: Trace }) {
  return (
    <div>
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
    </div>
  );
}
