import { Link } from "wouter";
import type { Schemas } from "../../api/types";
import type { Answer } from "../../api/useApi";
import { useApi } from "../../api/useApi";
import { ProfileTag } from "../../components/Badge";
import { Ago } from "../../components/figures";
import { Loaded, Nothing } from "../../components/Loaded";
import { Panel } from "../../components/Panel";
import { sortRows } from "../../components/sortRows";
import { useHref, useProfile } from "../../url";
import { cronApi } from "./api";
import { JobBadges } from "./JobBadges";
import { urgency } from "./jobConditions";
import { m } from "./messages";
import { JobLink, RunStrip } from "./runParts";
import { runsOf } from "./runVerdicts";

const RUNS_REST_MS = 1000;
const MOST_JOBS = 5;
const RUNS_PER_JOB = 8;

export function CronCard({ answer }: { answer: Answer<Schemas["CronPage"]> }) {
  const href = useHref()("/cron");
  const jobs = answer.data?.items ?? [];
  const runs = useApi(
    cronApi.runs({ profile: useProfile(), per_job: RUNS_PER_JOB }),
    RUNS_REST_MS,
  ).data;
  const soonestFirst = sortRows(jobs, (job) => job.next_run_at, false);
  const shown = sortRows(soonestFirst, urgency, true).slice(0, MOST_JOBS);
  return (
    <Panel
      title={m.cron.title}
      href={href}
      aside={jobs.length > MOST_JOBS && <Link href={href}>{m.showAll(jobs.length)}</Link>}
    >
      <Loaded answer={answer}>
        {(page) =>
          page.total ? (
            <ul className="rows">
              {shown.map((job) => (
                <li key={jobs.indexOf(job)} className="spread">
                  <span className="line">
                    <JobLink job={job} /> <ProfileTag profile={job.profile} />{" "}
                    <JobBadges job={job} />
                  </span>
                  <span className="line">
                    {job.can_fire && (
                      <span className="muted">
                        {m.cron.due(job.overdue)} <Ago time={job.next_run_at} />
                      </span>
                    )}
                    <RunStrip runs={runsOf(runs?.items, job)} />
                  </span>
                </li>
              ))}
            </ul>
          ) : (
            <Nothing page={page}>{m.cron.empty}</Nothing>
          )
        }
      </Loaded>
    </Panel>
  );
}
