import { Link } from "wouter";
import { api } from "../../api/routes";
import type { Schemas } from "../../api/types";
import { type Answer, useApi } from "../../api/useApi";
import { RecentRss } from "../../charts/RecentRss";
import { SpendChart } from "../../charts/SpendChart";
import { ProfileTag } from "../../components/Badge";
import { Ago, Cost } from "../../components/figures";
import { JobBadges } from "../../components/JobBadges";
import { urgency } from "../../components/jobConditions";
import { Loaded, Nothing } from "../../components/Loaded";
import { Panel } from "../../components/Panel";
import { JobLink, RunStrip } from "../../components/runParts";
import { runsOf } from "../../components/runVerdicts";
import { sortRows } from "../../components/sortRows";
import { largest, stillRunning } from "../../components/traceParts";
import { addDays, megabytes } from "../../format";
import { m } from "../../messages";
import { useHref, useProfile } from "../../url";

export const SPEND_DAYS = 14;
const CHART_HEIGHT = 180;
const WEEK_REST_MS = 2000;
const RUNS_REST_MS = 1000;
const MOST_JOBS = 5;
const RUNS_PER_JOB = 8;
const MOST_LINES = 6;

export function SpendCard(props: { answer: Answer<Schemas["CostPage"]>; today: string }) {
  const { answer, today } = props;
  const first = addDays(today, 1 - SPEND_DAYS);
  const spentToday = answer.data?.items.find(({ key }) => key === today);
  const [profile, href] = [useProfile(), useHref()];
  const lastWeek = api.costs({ profile, since: addDays(today, -6), limit: 1 });
  const week = useApi(lastWeek, WEEK_REST_MS).data?.overall;
  return (
    <Panel
      title={m.overview.spend(SPEND_DAYS)}
      href={href("/costs", { since: first })}
      aside={
        answer.data?.total ? (
          <>
            {spentToday && (
              <span className="muted">
                <Cost usage={spentToday} /> {m.overview.today}
              </span>
            )}
            {week && (
              <Link className="muted" href={href("/costs", { range: "7d" })}>
                <Cost usage={week} /> {m.overview.inAWeek}
              </Link>
            )}
            <b className="headline">
              <Cost usage={answer.data.overall} />
            </b>
          </>
        ) : null
      }
    >
      <Loaded answer={answer}>
        {(page) =>
          page.total ? (
            <SpendChart
              rows={page.items}
              first={first}
              last={today}
              measure={page.overall.cost_usd ? "cost_usd" : "total_tokens"}
              height={CHART_HEIGHT}
            />
          ) : (
            <Nothing page={page}>{page.partial ? m.costs.scan.nothingYet : m.costs.empty}</Nothing>
          )
        }
      </Loaded>
    </Panel>
  );
}

export function RssCard({ answer }: { answer: Answer<Schemas["TracePage"]> }) {
  const traces = stillRunning(answer.data?.items ?? []);
  return (
    <Panel
      title={m.overview.rss}
      href={useHref()("/processes")}
      aside={
        traces.length > 0 && (
          <>
            <span className="muted">{m.overview.rssTotal(traces.length)}</span>
            <b className="headline">{megabytes(traces.reduce((kb, t) => kb + t.last_kb, 0))}</b>
          </>
        )
      }
    >
      <Loaded answer={answer}>
        {(page) =>
          page.total ? (
            <RecentRss traces={largest(page.items, MOST_LINES)} height={CHART_HEIGHT} />
          ) : (
            <Nothing page={page}>{m.overview.noProcess}</Nothing>
          )
        }
      </Loaded>
    </Panel>
  );
}

export function CronCard({ answer }: { answer: Answer<Schemas["CronPage"]> }) {
  const href = useHref()("/cron");
  const jobs = answer.data?.items ?? [];
  const runs = useApi(
    api.runs({ profile: useProfile(), per_job: RUNS_PER_JOB }),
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
                        {m.overview.due(job.overdue)} <Ago time={job.next_run_at} />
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
