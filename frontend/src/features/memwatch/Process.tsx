import { useMemo } from "react";
import type { Query } from "../../api/client";
import { SLOW_REST_MS, useApi } from "../../api/useApi";
import type { ChartMark } from "../../charts/marks";
import { TimeChart, type Unit } from "../../charts/TimeChart";
import { KILOBYTES, ROWS } from "../../charts/units";
import { Badge, ProfileTag } from "../../components/Badge";
import { Segments } from "../../components/controls";
import { Stat, Stats } from "../../components/figures";
import { Loaded } from "../../components/Loaded";
import { Page } from "../../components/Page";
import { Empty, Panel } from "../../components/Panel";
import { duration, megabytes, moment } from "../../format";
import { useOwner, useParams } from "../../url";
import { AcrossRestarts } from "./AcrossRestarts";
import type { Series, Trace } from "./api";
import { memwatchApi } from "./api";
import { Events, useMarks } from "./Events";
import { HeapDumps } from "./HeapDumps";
import { m } from "./messages";
import { OwnTurns, turnMarks } from "./OwnTurns";
import {
  flagNote,
  Growth,
  growthNote,
  isLeak,
  runsOut,
  traceName,
  traceSource,
  Verdict,
  windowStart,
} from "./traceParts";
import { withGaps } from "./withGaps";
import "./processes.css";

type Lines = { key: Exclude<keyof Series, "t" | "gaps" | "samples">; label: string }[];

const MEMORY_LINES: Lines = [
  { key: "rss_kb", label: m.processes.rss },
  { key: "heap_used_kb", label: m.processes.heap },
  { key: "external_kb", label: m.processes.external },
];
const MOUNTED_LINES: Lines = [{ key: "mounted", label: m.processes.mounted }];
const COUNT_LINES: Lines = [
  { key: "threads", label: m.processes.tree.threads },
  { key: "descriptors", label: m.processes.tree.descriptors },
];

export function Process({ id }: { id: string }) {
  const profile = useOwner();
  const [{ from, to, last }] = useParams();
  const request = memwatchApi.trace(id, { profile });
  const answer = useApi(request);
  const trace = answer.data;
  const since = from ?? (trace && Number(last) > 0 ? windowStart(trace, Number(last)) : null);
  const query = { profile, since, until: to };
  return (
    <Page
      title={trace ? traceName(trace) : id}
      parent={{ path: "/processes", title: m.processes.title }}
      lead={trace && `${traceSource(trace)} · ${moment(trace.first_sample_at)}`}
      requests={[
        request,
        memwatchApi.series(id, query),
        memwatchApi.marks(id, query),
        memwatchApi.turns(id, query),
      ]}
      badges={
        trace && (
          <>
            <ProfileTag profile={trace.profile} />
            <Badge tone={trace.live ? "good" : "plain"}>
              {trace.live ? m.processes.live : m.processes.ended}
            </Badge>
          </>
        )
      }
    >
      <Loaded answer={answer}>{(found) => <Details trace={found} query={query} />}</Loaded>
    </Page>
  );
}

function Details({ trace, query }: { trace: Trace; query: Query }) {
  const [{ from, last }, set] = useParams();
  const answer = useApi(memwatchApi.series(trace.id, query));
  const events = useMarks(trace, query);
  const turns = useApi(memwatchApi.turns(trace.id, query), SLOW_REST_MS).data;
  const marks = [...events.marks, ...turnMarks(turns)];
  const unreadable = trace.skipped_lines - trace.out_of_order_lines;
  const notes = [
    m.processes.zoomHint,
    trace.origin === "sampled" && m.processes.noHeap,
    unreadable > 0 && m.processes.skipped(unreadable),
    trace.out_of_order_lines > 0 && m.processes.outOfOrder(trace.out_of_order_lines),
  ];
  return (
    <>
      <p className={isLeak(trace) ? "notice warning line" : "notice line"}>
        <Verdict trace={trace} />
        <span>
          {trace.verdict_reason} {runsOut(trace)}
        </span>
      </p>
      <div className="trace-figures">
        <Stats>
          <Stat label={m.processes.last}>{megabytes(trace.last_kb)}</Stat>
          <Stat label={m.processes.peak}>{megabytes(trace.peak_kb)}</Stat>
          <Stat label={m.processes.base}>{megabytes(trace.base_kb)}</Stat>
          <Stat label={m.processes.growth} note={growthNote(trace)}>
            <Growth trace={trace} />
          </Stat>
          <Stat label={m.processes.duration}>{duration(trace.duration_s)}</Stat>
        </Stats>
      </div>
      {trace.flags.length > 0 && (
        <div className="notice flag-notes">
          {trace.flags.map((flag) => (
            <p key={flag} className="line">
              <Badge>{flag}</Badge> {flagNote(trace, flag)}
            </p>
          ))}
        </div>
      )}
      <Panel
        title={m.processes.memory}
        note={notes.filter(Boolean).join(" ")}
        aside={
          <>
            {from && (
              <button type="button" onClick={() => set({ from: null, to: null })}>
                {m.processes.resetZoom}
              </button>
            )}
            <Segments
              label={m.processes.window}
              all={m.all}
              value={from ? "zoomed" : last}
              options={m.processes.windows}
              onChange={(seconds) => set({ last: seconds, from: null, to: null })}
            />
          </>
        }
      >
        <Loaded answer={answer}>
          {(series) =>
            series.t.length ? (
              <>
                <Chart
                  series={series}
                  lines={MEMORY_LINES}
                  unit={KILOBYTES}
                  height={340}
                  marks={marks}
                />
                <Chart series={series} lines={MOUNTED_LINES} unit={ROWS} height={120} />
                <Chart series={series} lines={COUNT_LINES} unit={ROWS} height={120} />
              </>
            ) : (
              <Empty>{m.processes.noSamples}</Empty>
            )
          }
        </Loaded>
      </Panel>
      {turns && <OwnTurns page={turns} />}
      <AcrossRestarts trace={trace} />
      <Events {...events} />
      <HeapDumps traceId={trace.id} />
    </>
  );
}

interface ChartProps {
  series: Series;
  lines: Lines;
  unit: Unit;
  height: number;
  marks?: ChartMark[];
}

/** Draws those of `lines` that the trace has. */
function Chart({ series, lines, unit, height, marks }: ChartProps) {
  const [, set] = useParams();
  const { present, data } = useMemo(() => {
    const present = lines.filter(({ key }) => series[key].some((value) => value !== null));
    const columns = present.map(({ key }) => series[key]);
    return { present, data: withGaps(series, columns) };
  }, [series, lines]);
  if (!present.length) return null;
  return (
    <TimeChart
      label={present.map(({ label }) => label).join(", ")}
      height={height}
      lines={present}
      data={data}
      unit={unit}
      marks={marks}
      onZoom={(window) => set({ from: window?.[0], to: window?.[1] })}
    />
  );
}
