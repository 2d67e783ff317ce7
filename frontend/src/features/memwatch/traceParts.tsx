import { Badge, type Tone } from "../../components/Badge";
import { Unknown } from "../../components/figures";
import { dotted, duration, nameIn } from "../../format";
import { tenths } from "../../messages/numbers";
import { useItemHref } from "../../url";
import type { Trace } from "./api";
import { m } from "./messages";

export function traceKey(trace: Trace): string {
  return `${trace.profile}/${trace.id}`;
}

export function useTraceHref(): (trace: Trace) => string {
  return useItemHref("processes");
}

/** Returns the start of a window that ends now. It moves in steps, so its URL rarely changes. */
export function windowStart(trace: Trace, seconds: number): number {
  const step = seconds / 10;
  return Math.floor((Date.parse(trace.last_sample_at ?? "") / 1000 - seconds) / step) * step;
}

export function TraceFlags({ trace }: { trace: Trace }) {
  return (
    <span className="sub trace-flags">
      {trace.flags.map((flag) => (
        <span key={flag} title={m.processes.flagNotes[flag]}>
          {flag}
        </span>
      ))}
    </span>
  );
}

export function isLeak({ verdict }: Trace): boolean {
  return verdict !== "stable" && verdict !== "too_short";
}

const SOON_S = 6 * 3600;

function runsOutSoon(trace: Trace): boolean {
  return (trace.runs_out_in_s ?? Infinity) < SOON_S;
}

export function runsOut(trace: Pick<Trace, "runs_out_in_s" | "runs_out_of">): string | null {
  const { runs_out_in_s: seconds, runs_out_of: limit } = trace;
  return seconds === null || !limit ? null : m.processes.runsOut[limit](duration(seconds));
}

export function Verdict({ trace }: { trace: Trace }) {
  const calm: Tone = trace.verdict === "stable" ? "good" : "plain";
  const trouble: Tone = runsOutSoon(trace) ? "critical" : "warning";
  return (
    <Badge tone={isLeak(trace) ? trouble : calm} title={trace.verdict_reason}>
      {m.processes.verdicts[trace.verdict]}
    </Badge>
  );
}

export function traceSource(trace: Trace): string {
  const { pid, id, origin, role, engine, hermes_version: version } = trace;
  return dotted([
    pid === null ? id : m.processes.pid(pid),
    engine && m.processes.engines[engine],
    version && m.processes.version(version),
    role === "recorded" ? m.processes.withChildren : m.processes.origins[origin],
  ]);
}

/** Picks the leaks and then the largest, in an order that holds still while their sizes change. */
export function largest(traces: Trace[], most: number): Trace[] {
  const isOurs = (trace: Trace) => Number(trace.role === "dashboard");
  return traces
    .toSorted((a, b) => Number(isLeak(b)) - Number(isLeak(a)) || b.peak_kb - a.peak_kb)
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
  // Traces are compared with each other, because the browser's clock can differ from the server's.
  const newest = Math.max(...traces.map(lastSample));
  // A recorded command is not Hermes, or else is sampled too and would count twice.
  return traces.filter(
    (trace) => trace.role !== "recorded" && newest - lastSample(trace) <= MISSED_SAMPLES_MS,
  );
}

export function traceName(trace: Pick<Trace, "role" | "name">): string {
  const role = trace.role ? nameIn(m.processes.roles, trace.role) : m.processes.process;
  const isChild = ["mcp", "shell", "child", "recorded"].includes(trace.role ?? "");
  return isChild && trace.name ? `${role}: ${trace.name}` : role;
}

export function slope({ slope_mb_per_hour: rate }: Trace): string {
  return rate === null ? m.unknown : `${rate > 0 ? "+" : ""}${tenths(rate || 0)} MB/h`;
}
