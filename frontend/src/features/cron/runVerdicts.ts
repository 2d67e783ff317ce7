import type { Tone } from "../../components/Badge";
import { duration } from "../../format";
import type { Run } from "./api";
import { m } from "./messages";

export type Verdict = keyof typeof m.cron.outcomes;

export const VERDICT_TONES: Record<Verdict, Tone> = {
  ok: "good",
  silent: "good",
  failed: "critical",
  undelivered: "warning",
  interrupted: "critical",
  missed: "warning",
  running: "accent",
  unknown: "plain",
};

/** A run whose result never arrived is not shown as a good one. */
export function verdictOf({ outcome, delivery_failed }: Run): Verdict {
  return delivery_failed && outcome !== "failed" ? "undelivered" : outcome;
}

export function verdictText(run: Run): string {
  return run.missed_count
    ? m.cron.missed(run.missed_count, run.missed_more)
    : m.cron.outcomes[verdictOf(run)];
}

export function runTime(seconds: number): string {
  return seconds < 1 ? m.cron.underASecond : duration(seconds);
}

export function runsOf(
  runs: Run[] | undefined,
  job: { id: string | null; profile: string },
): Run[] {
  return (runs ?? []).filter((run) => run.job_id === job.id && run.profile === job.profile);
}
