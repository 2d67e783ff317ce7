import { Link } from "wouter";
import { api } from "../api/client";
import type { CronJob, Schemas } from "../api/types";
import { useApi } from "../api/useApi";
import { Badge, ProfileTag, type Tone } from "../components/Badge";
import { Ago, Unknown } from "../components/figures";
import { JobBadges } from "../components/JobBadges";
import { Loaded, Nothing } from "../components/Loaded";
import { Page } from "../components/Page";
import { Panel } from "../components/Panel";
import { type Column, Table } from "../components/Table";
import { cost, count, isPartlyPriced } from "../format";
import { urgency } from "../jobs";
import { m } from "../messages";
import { useHref, useProfile } from "../url";
import { atLeast } from "./costs/budgets";

type JobCost = Schemas["JobCost"];

const SCHEDULER_TONES: Record<Schemas["Scheduler"]["state"], Tone> = {
  running: "good",
  failing: "critical",
  stalled: "critical",
  stopped: "critical",
  external: "plain",
  unknown: "plain",
};

const columns: Column<CronJob>[] = [
  {
    id: "name",
    label: m.cron.job,
    main: true,
    cell: (job) => <JobName job={job} />,
    sort: (job) => job.name,
  },
  { id: "status", label: m.status, cell: (job) => <JobBadges job={job} />, sort: urgency },
  { id: "schedule", label: m.cron.schedule, minor: true, cell: (job) => <Schedule job={job} /> },
  {
    id: "last_run_at",
    label: m.cron.lastRun,
    numeric: true,
    minor: true,
    cell: (job) => <Ago time={job.last_run_at} otherwise={job.last_status ? m.unknown : m.never} />,
    sort: (job) => job.last_run_at,
  },
  {
    id: "next_run_at",
    label: m.cron.nextRun,
    numeric: true,
    cell: (job) => (job.can_fire ? <Ago time={job.next_run_at} /> : <Unknown text={m.none} />),
    sort: (job) => (job.can_fire ? job.next_run_at : null),
  },
  {
    id: "output_files",
    label: m.cron.outputs,
    numeric: true,
    minor: true,
    cell: (job) => count(job.output_files),
    sort: (job) => job.output_files,
  },
];

const COSTS_REST_MS = 500;

function costColumns(costs: JobCost[]): Column<CronJob>[] {
  const of = (job: CronJob) => costs.find((c) => c.id === job.id && c.profile === job.profile);
  const figures = [
    ["per_run_usd", m.costs.perRun],
    ["projected_month_usd", m.costs.perMonth],
  ] as const;
  return figures.map(([id, label]) => ({
    id,
    label,
    numeric: true,
    minor: id === "per_run_usd",
    cell: (job) => <JobFigure job={of(job)} figure={id} />,
    sort: (job) => of(job)?.[id] ?? null,
  }));
}

function JobFigure(props: { job?: JobCost; figure: "per_run_usd" | "projected_month_usd" }) {
  const { job, figure } = props;
  const href = useHref();
  if (!job) return <Unknown />;
  const usd = job[figure];
  const isIdle = figure === "projected_month_usd" && job.runs_per_month === 0;
  if (isIdle || (usd === 0 && !job.recent.total_tokens)) return <Unknown text={m.none} />;
  if (!job.recent.total_tokens) return <Unknown />;
  const note =
    figure === "per_run_usd"
      ? m.costs.perRunNote(job.runs ?? 0)
      : m.costs.perMonthNote(count(job.runs_per_month));
  const query = { cron_job: job.id, profile: job.profile, by: "conversation", range: null };
  return (
    <Link href={href("/costs", query)} title={note}>
      {job.recent.cost_usd ? atLeast(usd, isPartlyPriced(job.recent)) : cost(job.recent)}
    </Link>
  );
}

export function Cron() {
  const request = api.cron({ profile: useProfile() });
  const costsRequest = api.jobCosts({ profile: useProfile() });
  const answer = useApi(request);
  const costs = useApi(costsRequest, COSTS_REST_MS).data?.items;
  return (
    <Page title={m.cron.title} lead={m.cron.lead} requests={[request, costsRequest]}>
      <Loaded answer={answer}>
        {(page) => (
          <>
            {page.schedulers
              .filter(({ profile }) => page.items.some((job) => job.profile === profile))
              .map((scheduler) => (
                <SchedulerLine key={scheduler.profile} scheduler={scheduler} />
              ))}
            <Panel>
              {page.total ? (
                <Table
                  rows={page.items}
                  columns={costs ? [...columns, ...costColumns(costs)] : columns}
                  rowKey={(job) => `${page.items.indexOf(job)}`}
                  sortedBy="status"
                />
              ) : (
                <Nothing page={page}>{m.cron.empty}</Nothing>
              )}
            </Panel>
          </>
        )}
      </Loaded>
    </Page>
  );
}

function SchedulerLine({ scheduler }: { scheduler: Schemas["Scheduler"] }) {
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

function JobName({ job }: { job: CronJob }) {
  const obstacle =
    job.enabled && job.cannot_fire_reason && m.cron.obstacles[job.cannot_fire_reason];
  const firesAnyway = job.can_fire && ["paused", "completed"].includes(job.state);
  const note = obstacle || (firesAnyway ? m.cron.firesAnyway : job.paused_reason);
  const errors = new Set([job.last_error, job.last_delivery_error].filter((text) => text !== null));
  return (
    <>
      <span className="line">
        <span className="name">{job.name}</span>
        <ProfileTag profile={job.profile} />
        {job.script_only && <Badge>{m.cron.script}</Badge>}
      </span>
      {note && <span className="sub">{note}</span>}
      {[...errors].map((error) => (
        <pre key={error} className="error">
          {error}
        </pre>
      ))}
    </>
  );
}

function Schedule({ job: { schedule, schedule_words } }: { job: CronJob }) {
  if (schedule === "?") return <Unknown text={m.cron.noSchedule} />;
  return (
    <span className="schedule">
      {schedule_words ?? schedule}
      {schedule_words && <code className="sub">{schedule}</code>}
    </span>
  );
}
