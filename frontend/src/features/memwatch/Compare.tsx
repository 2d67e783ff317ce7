import uPlot from "uplot";
import { SLOW_REST_MS, useApi, useApis } from "../../api/useApi";
import { type Scale, TIME_STEPS, TimeChart } from "../../charts/TimeChart";
import { KILOBYTES } from "../../charts/units";
import { Loaded, Nothing } from "../../components/Loaded";
import { Empty, Panel } from "../../components/Panel";
import { dotted, duration } from "../../format";
import { useParams } from "../../url";
import type { Series, Trace } from "./api";
import { memwatchApi } from "./api";
import { Groups } from "./Groups";
import { m } from "./messages";
import { TraceTable } from "./TraceTable";
import { traceKey, traceName, traceSource, useTraceHref } from "./traceParts";
import { withGaps } from "./withGaps";

const { compare } = m.processes;
// Each trace needs a colour of its own, and there are this many.
const MOST_LINES = 6;
const POINTS = 1000;
// A key is <profile>/<id>, and an id can hold a comma but no slash.
const BETWEEN_KEYS = /,(?=[^,/]+\/)/;

const ELAPSED: Scale = {
  steps: TIME_STEPS,
  tick: (s) =>
    s < 3600
      ? compare.minutes(Math.floor(s / 60), s % 60)
      : compare.hours(Math.floor(s / 3600), Math.floor(s / 60) % 60),
};

export function Compare() {
  const [{ profile, traces: named }, set] = useParams();
  const answer = useApi(memwatchApi.traces({ profile }), SLOW_REST_MS);
  const allTraces = answer.data?.items ?? [];
  const chosen = (named?.split(BETWEEN_KEYS) ?? [])
    .flatMap((key) => allTraces.find((trace) => traceKey(trace) === key) ?? [])
    .slice(0, MOST_LINES);
  const choose = (traces: Trace[]) => set({ traces: traces.map(traceKey).join(",") });
  const chooseIds = (ids: string[]) =>
    choose(
      ids.flatMap((id) => allTraces.find((trace) => trace.id === id) ?? []).slice(0, MOST_LINES),
    );
  const checkbox = (trace: Trace) => {
    const isChosen = chosen.includes(trace);
    return (
      <input
        type="checkbox"
        aria-label={compare.choose(trace.id)}
        checked={isChosen}
        disabled={!isChosen && chosen.length === MOST_LINES}
        onChange={() => choose(isChosen ? chosen.filter((t) => t !== trace) : [...chosen, trace])}
      />
    );
  };
  const clear = (
    <button type="button" onClick={() => choose([])}>
      {compare.clear}
    </button>
  );
  return (
    <Loaded answer={answer}>
      {(page) => (
        <>
          <div className={chosen.length ? "pinned" : undefined}>
            <Panel
              title={compare.overlay}
              aside={chosen.length > 0 && clear}
              note={chosen.length === MOST_LINES && compare.most(MOST_LINES)}
            >
              {chosen.length ? <Overlay traces={chosen} /> : <Empty>{compare.overlayEmpty}</Empty>}
            </Panel>
          </div>
          <Groups by="engine" onOverlay={chooseIds} />
          <Groups by="version" onOverlay={chooseIds} />
          <TraceTable traces={allTraces} chosen={chosen} control={checkbox}>
            <Nothing page={page}>{m.processes.empty}</Nothing>
          </TraceTable>
        </>
      )}
    </Loaded>
  );
}

function Overlay({ traces }: { traces: Trace[] }) {
  const href = useTraceHref();
  const { data } = useApis<Series>(
    traces.map((trace) => [
      traceKey(trace),
      memwatchApi.series(trace.id, { profile: trace.profile, points: POINTS }),
    ]),
    SLOW_REST_MS,
  );
  const hasManyProfiles = new Set(traces.flatMap(({ profile }) => profile ?? [])).size > 1;
  const loaded = traces.flatMap((trace) => {
    const series = data?.get(traceKey(trace));
    if (!series) return [];
    const [times, ...columns] = withGaps(series, [series.rss_kb]);
    const table = [times.map((t) => t - (times[0] ?? 0)), ...columns] as uPlot.AlignedData;
    return [{ trace, table }];
  });
  if (!loaded.length) return <p className="empty loading">{m.loading}</p>;
  return (
    <TimeChart
      label={compare.overlay}
      height={220}
      unit={KILOBYTES}
      scale={ELAPSED}
      describe={duration}
      data={uPlot.join(loaded.map(({ table }) => table))}
      lines={loaded.map(({ trace }) => ({
        key: traceKey(trace),
        label: dotted([traceName(trace), hasManyProfiles && trace.profile, traceSource(trace)]),
        href: href(trace),
      }))}
    />
  );
}
