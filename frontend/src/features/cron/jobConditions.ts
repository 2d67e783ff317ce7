import type { Tone } from "../../components/Badge";
import type { CronJob } from "./api";
import type { m } from "./messages";

type Condition = keyof typeof m.cron.conditions;

/** The conditions are in order, from the most pressing to the least. */
export const CONDITION_TONES: Record<Condition, Tone> = {
  failed: "critical",
  neverFires: "warning",
  undelivered: "warning",
  overdue: "warning",
  running: "accent",
  ok: "good",
  waiting: "plain",
  paused: "plain",
  completed: "plain",
};
const ORDER = Object.keys(CONDITION_TONES) as Condition[];
const NOT_FAILURES = [null, "ok", "delivery_failed", "delivery_queued"];

/** Returns a job's conditions, the most pressing first. Its `state` alone hides most trouble. */
export function conditionsOf(job: CronJob): Condition[] {
  if (job.state === "completed" && !job.can_fire) return ["completed"];
  if (!job.enabled) return ["paused"];
  const isFinished = job.cannot_fire_reason === "runs_used_up" && job.last_status !== null;
  const holds: Partial<Record<Condition, boolean>> = {
    failed: !NOT_FAILURES.includes(job.last_status),
    neverFires: !job.can_fire && !job.running && !isFinished,
    undelivered: job.delivery_failed,
    overdue: job.overdue,
    running: job.running,
  };
  const conditions = ORDER.filter((condition) => holds[condition]);
  return conditions.length ? conditions : [job.last_status ? "ok" : "waiting"];
}

export function urgency(job: CronJob): number {
  return ORDER.length - ORDER.indexOf(conditionsOf(job)[0] as Condition);
}
