import { useState } from "react";
import type { Schemas } from "../../api/types";
import { useApi } from "../../api/useApi";
import { Badge, ProfileTag } from "../../components/Badge";
import { Ago } from "../../components/figures";
import { Loaded, Nothing, Problems } from "../../components/Loaded";
import { Page } from "../../components/Page";
import { Panel } from "../../components/Panel";
import { type Column, Table } from "../../components/Table";
import { useProfile } from "../../url";
import { costsApi } from "../costs";
import type { CronJob, Run } from "./api";
import { cronApi } from "./api";
import { COSTS_REST_MS, type JobCost, JobFigure } from "./costParts";
import { JobBadges } from "./JobBadges";
import { urgency } from "./jobConditions";
import { m } from "./messages";
import { JobLink, RunStrip, StripLegend } from "./runParts";
import { runsOf } from "./runVerdicts";
import { NextRun, noteOn, Schedule, SchedulerLine } from "./scheduleParts";

const columns: Column<CronJob>[] = [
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
    cell: (job) => <NextRun job={job} />,
    sort: (job) => (job.can_fire ? job.next_run_at : null),
  },
];

const RUNS_PER_JOB = 20;
const FIRST_REMOVED_JOBS = 10;

function nameColumn(runs: Run[] | undefined): Column<CronJob> {
  return {
    id: "name",
    label: m.cron.job,
    main: true,
    cell: (job) => <JobName job={job} runs={runsOf(runs, job)} />,
    sort: (job) => job.name,
  };
}

function costColumns(costs: JobCost[]): Column<CronJob>[] {
  const of = (job: CronJob) => costs.find((c) => c.id === job.id && c.profile === job.profile);
  const figures = [
    ["per_run_usd", m.cron.perRun],
    ["projected_month_usd", m.cron.perMonth],
  ] as const;
  return figures.map(([id, label]) => ({
    id,
    label,
    numeric: true,
    minor: true,
    cell: (job) => <JobFigure job={of(job)} figure={id} />,
    sort: (job) => of(job)?.[id] ?? null,
  }));
}

export function Cron() {
  const profile = useProfile();
  const request = cronApi.jobs({ profile });
  const costsRequest = costsApi.byJob({ profile });
  const runsRequest = cronApi.runs({ profile, per_job: RUNS_PER_JOB });
  const answer = useApi(request);
  const past = useApi(runsRequest).data;
  const costs = useApi(costsRequest, COSTS_REST_MS).data?.items;
  return (
    <Page title={m.cron.title} lead={m.cron.lead} requests={[request, runsRequest, costsRequest]}>
      <Loaded answer={answer}>
        {(page) => (
          <>
            <Problems
              problems={(past?.problems ?? []).filter(
                ({ source }) => !page.problems.some((named) => named.source === source),
              )}
            />
            {page.schedulers
              .filter(({ profile }) => page.items.some((job) => job.profile === profile))
              .map((scheduler) => (
                <SchedulerLine key={scheduler.profile} scheduler={scheduler} />
              ))}
            <Panel note={past?.total && page.total ? <StripLegend runs={past.items} /> : null}>
              {page.total ? (
                <Table
                  rows={page.items}
                  columns={[
                    nameColumn(past?.items),
                    ...columns,
                    ...(costs ? costColumns(costs) : []),
                  ]}
                  rowKey={(job) => `${page.items.indexOf(job)}`}
                  sortedBy="status"
                />
              ) : (
                <Nothing page={page}>{m.cron.empty}</Nothing>
              )}
            </Panel>
            {past && <RemovedJobs page={past} />}
          </>
        )}
      </Loaded>
    </Page>
  );
}

function RemovedJobs({ page: { removed_jobs, items } }: { page: Schemas["CronRunPage"] }) {
  const [showsAll, setShowsAll] = useState(false);
  if (!removed_jobs.length) return null;
  const shown = showsAll ? removed_jobs : removed_jobs.slice(0, FIRST_REMOVED_JOBS);
  return (
    <Panel
      title={
        <>
          {m.cron.removedJobs}
          <small>{m.cron.removedAbout}</small>
        </>
      }
      note={
        shown.length < removed_jobs.length && (
          <button type="button" onClick={() => setShowsAll(true)}>
            {m.showAll(removed_jobs.length)}
          </button>
        )
      }
    >
      <ul className="rows">
        {shown.map((job) => (
          <li key={`${job.profile}/${job.id}`} className="spread">
            <span className="line">
              <JobLink job={job} />
              <ProfileTag profile={job.profile} />
              <RunStrip runs={runsOf(items, job)} />
            </span>
            <span className="muted">
              {m.cron.runCount(job.runs)} · <Ago time={job.last_run_at} />
            </span>
          </li>
        ))}
      </ul>
    </Panel>
  );
}

function JobName({ job, runs }: { job: CronJob; runs: Run[] }) {
  const note = noteOn(job);
  const errors = new Set(
    [
      job.last_error,
      job.last_delivery_error,
      job.last_fire_error && m.cron.neverBegan(job.last_fire_error),
    ].filter((text) => text !== null),
  );
  return (
    <>
      <span className="line">
        <JobLink job={job} />
        <ProfileTag profile={job.profile} />
        {job.script_only && <Badge>{m.cron.script}</Badge>}
      </span>
      <RunStrip runs={runs} />
      {note && <span className="sub">{note}</span>}
      {[...errors].map((error) => (
        <pre key={error} className="error">
          {error}
        </pre>
      ))}
    </>
  );
}
