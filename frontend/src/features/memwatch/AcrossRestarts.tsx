import { SLOW_REST_MS, useApi, useApis } from "../../api/useApi";
import { TimeChart } from "../../charts/TimeChart";
import { KILOBYTES } from "../../charts/units";
import { Panel } from "../../components/Panel";
import type { Series, Trace } from "./api";
import { memwatchApi } from "./api";
import { useMarks } from "./Events";
import { m } from "./messages";
import { withGaps } from "./withGaps";

const SERVICES = ["gateway", "hermes_dashboard"];
const MOST_RUNS = 14;
const POINTS = 400;

/** Charts a service's trace after the traces of its earlier runs. */
export function AcrossRestarts({ trace }: { trace: Trace }) {
  return SERVICES.includes(trace.role ?? "") ? <WithEarlierRuns trace={trace} /> : null;
}

function WithEarlierRuns({ trace }: { trace: Trace }) {
  const allTraces =
    useApi(memwatchApi.traces({ profile: trace.profile }), SLOW_REST_MS).data?.items ?? [];
  const began = (run: Trace) => Date.parse(run.first_sample_at ?? "");
  const earlier = allTraces
    .filter((run) => run.role === trace.role && began(run) < began(trace))
    .sort((a, b) => began(a) - began(b));
  if (!earlier.length) return null;
  const runs = [...earlier, trace].slice(-MOST_RUNS);
  return <Runs runs={runs} last={trace} since={began(runs[0] ?? trace) / 1000} />;
}

function Runs({ runs, last, since }: { runs: Trace[]; last: Trace; since: number }) {
  const { marks } = useMarks(last, { since });
  const { data } = useApis<Series>(
    runs.map(({ id, profile }) => [id, memwatchApi.series(id, { profile, points: POINTS })]),
    SLOW_REST_MS,
  );
  const times: number[] = [];
  const values: (number | null)[] = [];
  for (const series of runs.flatMap(({ id }) => data?.get(id) ?? [])) {
    const [t, rss] = withGaps(series, [series.rss_kb]);
    // A null breaks the line between two runs.
    const end = times.length ? (times.at(-1) as number) + 0.001 : -Infinity;
    const first = t.findIndex((time) => time > end);
    if (first < 0) continue;
    values.push(...(times.length ? [null] : []), ...(rss?.slice(first) ?? []));
    times.push(...(times.length ? [end] : []), ...t.slice(first));
  }
  if (!times.length) return null;
  return (
    <Panel title={m.processes.restarts.title} note={m.processes.restarts.note(runs.length)}>
      <TimeChart
        label={m.processes.restarts.title}
        height={180}
        lines={[{ key: "rss_kb", label: m.processes.rss }]}
        data={[times, values]}
        unit={KILOBYTES}
        marks={marks}
      />
    </Panel>
  );
}
