import uPlot from "uplot";
import { useApis } from "../../api/useApi";
import { TimeChart } from "../../charts/TimeChart";
import { KILOBYTES } from "../../charts/units";
import { Loaded } from "../../components/Loaded";
import { useProfile } from "../../url";
import { useEventMarks } from "../events";
import type { Trace } from "./api";
import { memwatchApi } from "./api";
import { m } from "./messages";
import { distinctName, traceKey, useTraceHref, windowStart } from "./traceParts";
import { withGaps } from "./withGaps";

interface Props {
  traces: Trace[];
  height: number;
  /** The legend shows this in place of the process's name. */
  label?: string;
}

const WINDOW_S = 600;
const HOUR_MS = 3_600_000;

/** Draws the last ten minutes of some live traces on one chart. */
export function RecentRss({ traces, height, label }: Props) {
  const href = useTraceHref();
  const answer = useApis(
    traces.map((trace) => [
      traceKey(trace),
      memwatchApi.series(trace.id, { profile: trace.profile, since: windowStart(trace, WINDOW_S) }),
    ]),
  );
  // The request changes only once an hour, and the chart leaves out what is before its start.
  const since = new Date((Math.floor(Date.now() / HOUR_MS) - 1) * HOUR_MS).toISOString();
  const marks = useEventMarks({ profile: useProfile(), since });
  const loaded = traces.flatMap((trace) => {
    const series = answer.data?.get(traceKey(trace));
    return series ? [{ trace, table: withGaps(series, [series.rss_kb]) }] : [];
  });
  if (!loaded.length) {
    return (
      <div style={{ minHeight: height + 46 }}>
        <Loaded answer={answer}>{() => null}</Loaded>
      </div>
    );
  }
  return (
    <TimeChart
      label={m.rssCard.title}
      height={height}
      unit={KILOBYTES}
      marks={marks}
      data={uPlot.join(loaded.map(({ table }) => table))}
      lines={loaded.map(({ trace }) => ({
        key: traceKey(trace),
        label: label ?? distinctName(trace, traces),
        href: href(trace),
      }))}
    />
  );
}
