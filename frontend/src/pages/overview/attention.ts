// What the Overview puts first. One cause gives one line.
import type { Query } from "../../api/client";
import type { CronJob, MemoryStore, Problem, Schemas, Trace } from "../../api/types";
import { isLeak, runsOut, runsOutSoon } from "../../components/traceParts";
import { fillOf, NEARLY_FULL } from "../../fill";
import { megabytes, percent, traceName } from "../../format";
import { conditionsOf } from "../../jobs";
import { m } from "../../messages";
import { itemPath } from "../../url";

export interface Concern {
  severity: "critical" | "warning";
  text: string;
  detail?: string | null;
  command?: string;
  profile: string | null;
  path: string;
  query?: Query;
}

function hermes(profile: string, command: string): string {
  return profile === "default" ? `hermes ${command}` : `hermes -p ${profile} ${command}`;
}

export function cronConcerns({ items, schedulers }: Schemas["CronPage"]): Concern[] {
  return schedulers.flatMap(({ profile, state }) => {
    const jobs = items.filter((job) => job.profile === profile);
    const due = jobs.filter((job) => job.can_fire);
    // With no heartbeat file, late jobs are the only evidence that nothing fires them.
    const isDown =
      due.length > 0 &&
      (["stopped", "stalled", "failing"].includes(state) ||
        (state === "unknown" && due.some((job) => job.overdue)));
    const concerns = jobs.flatMap((job) => jobConcern(job, isDown) ?? []);
    if (!isDown) return concerns;
    const scheduler: Concern = {
      severity: "critical",
      text: state === "failing" ? m.attention.ticksFailing : m.attention.scheduler(due.length),
      command: hermes(profile, "gateway status"),
      profile,
      path: "/cron",
    };
    return [scheduler, ...concerns];
  });
}

function jobConcern(job: CronJob, schedulerIsDown: boolean): Concern | undefined {
  const concern = (text: string, detail?: string | null): Concern => ({
    severity: "warning",
    text,
    detail,
    profile: job.profile,
    path: "/cron",
  });
  switch (conditionsOf(job)[0]) {
    case "failed":
      return concern(m.attention.failed(job.name), job.last_error ?? job.last_status);
    case "neverFires":
      return concern(
        m.attention.neverFires(job.name),
        job.cannot_fire_reason && m.cron.obstacles[job.cannot_fire_reason],
      );
    case "undelivered":
      return concern(m.attention.undelivered(job.name), job.last_delivery_error);
    case "overdue":
      return schedulerIsDown ? undefined : concern(m.attention.overdue(job.name));
  }
}

export function memoryConcerns(stores: MemoryStore[]): Concern[] {
  return stores
    .filter((store) => store.enabled && (fillOf(store) ?? 0) >= NEARLY_FULL)
    .map((store) => ({
      severity: "warning",
      text: m.attention.memory(m.memory.files[store.store], percent(fillOf(store))),
      detail: m.attention.memoryDetail,
      profile: store.profile,
      path: "/memory",
    }));
}

export function traceConcerns(traces: Trace[]): Concern[] {
  return traces
    .filter((trace) => trace.live && isLeak(trace))
    .map((trace) => ({
      severity: runsOutSoon(trace) ? "critical" : "warning",
      text: m.attention.growing(traceName(trace), m.processes.rate(trace.growth_mb_per_hour)),
      detail: [
        trace.verdict_reason,
        m.attention.growingDetail(megabytes(trace.last_kb)),
        runsOut(trace),
      ].join(" "),
      profile: trace.profile,
      path: itemPath("processes", trace.id),
      query: { of: trace.profile },
    }));
}

/** Several topics can report one source. A file that Hermes has yet to make is no cause for alarm. */
export function sourceConcerns(problems: Problem[]): Concern[] {
  const distinct = new Map(problems.map((problem) => [problem.source + problem.message, problem]));
  return [...distinct.values()]
    .filter(({ kind }) => kind !== "missing")
    .map(({ source, message, kind }) => ({
      severity: kind === "corrupt" ? "critical" : "warning",
      text: m.attention.source(source, message),
      profile: null,
      path: "/system",
    }));
}

export function ranked(concerns: Concern[]): Concern[] {
  const rank = (concern: Concern) => Number(concern.severity !== "critical");
  return concerns.toSorted((a, b) => rank(a) - rank(b));
}
