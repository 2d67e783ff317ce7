import type { Trace } from "../api/types";
import { slope } from "../format";
import { m } from "../messages";
import { Badge } from "./Badge";
import { Unknown } from "./figures";

export function TraceFlags({ trace }: { trace: Trace }) {
  return (
    <span className="badges">
      {trace.flags.map((flag) => (
        <Badge key={flag} tone="warning" title={m.processes.flagNotes[flag]}>
          {flag}
        </Badge>
      ))}
    </span>
  );
}

export function traceSource({ pid, id, origin }: Trace): string {
  return `${pid === null ? id : m.processes.pid(pid)} · ${m.processes.origins[origin]}`;
}

/** The `most` largest, in an order that holds still while their sizes change. */
export function largest(traces: Trace[], most: number): Trace[] {
  const isOurs = (trace: Trace) => Number(trace.role === "dashboard");
  return traces
    .toSorted((a, b) => b.peak_kb - a.peak_kb)
    .slice(0, most)
    .sort((a, b) => isOurs(a) - isOurs(b) || a.id.localeCompare(b.id));
}

const SLOPE_FLAG_AFTER_S = 600;

export function Slope({ trace }: { trace: Trace }) {
  if (trace.duration_s > SLOPE_FLAG_AFTER_S) return slope(trace);
  return <Unknown text={slope(trace)} title={m.processes.tooShort} />;
}

const MISSED_SAMPLES_MS = 4000;

/** A trace stays live for 30 seconds after its process exits, but that memory is free by then. */
export function stillRunning(traces: Trace[]): Trace[] {
  const lastSample = (trace: Trace) => Date.parse(trace.last_sample_at ?? "");
  // Against the other traces, since the browser's clock can differ from the server's.
  const newest = Math.max(...traces.map(lastSample));
  return traces.filter((trace) => newest - lastSample(trace) <= MISSED_SAMPLES_MS);
}
