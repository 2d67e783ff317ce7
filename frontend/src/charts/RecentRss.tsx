import uPlot from "uplot";
import { api } from "../api/routes";
import type { Trace } from "../api/types";
import { useApis } from "../api/useApi";
import { traceKey, useTraceHref, windowStart } from "../components/traceParts";
import { traceName } from "../format";
import { m } from "../messages";
import { withGaps } from "./data";
import { TimeChart } from "./TimeChart";
import { KILOBYTES } from "./units";

interface Props {
  traces: Trace[];
  height: number;
  /** For the legend, where the process is already named. */
  label?: string;
}

const WINDOW_S = 600;

/** The last ten minutes of some live traces, on one chart. */
export function RecentRss({ traces, height, label }: Props) {
  const href = useTraceHref();
  const { data } = useApis(
    "memwatch",
    traces.map((trace) => [
      traceKey(trace),
      api.series(trace.id, { profile: trace.profile, since: windowStart(trace, WINDOW_S) }),
    ]),
  );
  const loaded = traces.flatMap((trace) => {
    const series = data?.get(traceKey(trace));
    return series ? [{ trace, table: withGaps(series, [series.rss_kb]) }] : [];
  });
  if (!loaded.length) return <div style={{ height: height + 46 }} />;
  return (
    <TimeChart
      label={m.overview.rss}
      height={height}
      unit={KILOBYTES}
      data={uPlot.join(loaded.map(({ table }) => table))}
      lines={loaded.map(({ trace }) => ({
        key: traceKey(trace),
        label: label ?? traceName(trace),
        href: href(trace),
      }))}
    />
  );
}
