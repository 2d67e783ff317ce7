import "./scheduleParts.css";
import type { Schemas } from "../../api/types";
import { Badge, ProfileTag, type Tone } from "../../components/Badge";
import { Ago, Unknown } from "../../components/figures";
import type { CronJob } from "./api";
import { m } from "./messages";

const SCHEDULER_TONES: Record<Schemas["Scheduler"]["state"], Tone> = {
  running: "good",
  failing: "critical",
  stalled: "critical",
  stopped: "critical",
  external: "plain",
  unknown: "plain",
};

export function SchedulerLine({ scheduler }: { scheduler: Schemas["Scheduler"] }) {
  const { profile, state, heartbeat_at, timezone } = scheduler;
  return (
    <p className="notice line">
      <b>{m.cron.scheduler}</b>
      <ProfileTag profile={profile} />
      <Badge tone={SCHEDULER_TONES[state]}>{m.cron.schedulerStates[state]}</Badge>
      <span className="muted">
        {m.cron.lastTick} <Ago time={heartbeat_at} /> · {m.cron.zone(timezone)}
      </span>
    </p>
  );
}

export function Schedule({ job }: { job: CronJob }) {
  const { schedule_words } = job;
  // After an edit by hand, the text that Hermes displays is missing or out of date.
  const schedule = job.schedule_expression ?? job.schedule;
  if (schedule === "?" && !schedule_words) return <Unknown text={m.cron.noSchedule} />;
  return (
    <span className="schedule">
      {schedule_words ?? schedule}
      {schedule_words && schedule !== "?" && <code className="sub">{schedule}</code>}
    </span>
  );
}

export function NextRun({ job }: { job: CronJob }) {
  return job.can_fire ? <Ago time={job.next_run_at} /> : <Unknown text={m.none} />;
}

/** Explains why a job will not fire, or why it will although it seems not to. */
export function noteOn(job: CronJob): string | null {
  const obstacle =
    job.enabled && job.cannot_fire_reason && m.cron.obstacles[job.cannot_fire_reason];
  const firesAnyway = job.can_fire && ["paused", "completed"].includes(job.state);
  return obstacle || (firesAnyway ? m.cron.firesAnyway : job.paused_reason);
}
