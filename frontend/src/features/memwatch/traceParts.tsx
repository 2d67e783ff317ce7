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
        <span key={flag} title={flagNote(trace, flag)}>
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

/** Returns a leak's rate, or else the slope. A rate per hour over a few minutes is only noise. */
export function growthOf(trace: Trace): number | null {
  return trace.verdict === "too_short"
    ? null
    : (trace.growth_mb_per_hour ?? trace.slope_mb_per_hour);
}

export function growthNote({ verdict, growth_interval_mb_per_hour: interval }: Trace): string {
  if (verdict === "too_short") return m.processes.tooShort;
  return interval ? m.processes.interval(interval[0], interval[1]) : m.processes.slopeNote;
}

export function Growth({ trace }: { trace: Trace }) {
  const rate = growthOf(trace);
  if (rate === null) return <Unknown title={growthNote(trace)} />;
  return <span title={growthNote(trace)}>{`${rate > 0 ? "+" : ""}${tenths(rate || 0)} MB/h`}</span>;
}

export function flagNote(trace: Trace, flag: Trace["flags"][number]): string {
  return flag === "MOUNTED"
    ? m.processes.mountedNote(trace.peak_mounted ?? 0)
    : m.processes.flagNotes[flag];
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

/** Names a trace among `others`, with its profile or its PID where the name alone is not enough. */
export function distinctName(trace: Trace, others: Trace[]): string {
  const alike = others.filter((other) => traceName(other) === traceName(trace));
  const twins = alike.filter(({ profile }) => profile === trace.profile);
  return dotted([
    traceName(trace),
    twins.length < alike.length && trace.profile,
    twins.length > 1 && (trace.pid === null ? trace.id : m.processes.pid(trace.pid)),
  ]);
}

const BRIEF_S = 60;

/** Each command that the agent runs leaves such a trace. */
export function isBriefChild({ role, live, duration_s }: Trace): boolean {
  const isChild = role === "shell" || role === "child" || (role === "mcp" && !live);
  return isChild && duration_s < BRIEF_S;
}
