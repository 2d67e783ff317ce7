import { Link } from "wouter";
import type { Schemas } from "../../api/types";
import { useApi } from "../../api/useApi";
import { Badge, ProfileTag } from "../../components/Badge";
import { Ago, Facts, Stat, Stats, Unknown } from "../../components/figures";
import { Loaded } from "../../components/Loaded";
import { Page } from "../../components/Page";
import { Panel } from "../../components/Panel";
import { count, zonedMoment } from "../../format";
import { useHref, useOwner, useParams } from "../../url";
import { ActionButtons, jobOffers } from "../actions";
import type { Run } from "./api";
import { cronApi } from "./api";
import { MeanCost } from "./costParts";
import { JobBadges } from "./JobBadges";
import { m } from "./messages";
import { RunStrip, StripLegend } from "./runParts";
import { runTime, VERDICT_TONES, verdictOf } from "./runVerdicts";
import "./cron.css";
import { RunOutput } from "./RunOutput";
import { RunTable, runTableRequest } from "./RunTable";
import { NextRun, noteOn, Schedule, SchedulerLine } from "./scheduleParts";

type Detail = Schemas["CronJobDetail"];

const RUNS_IN_STRIP = 50;

export function Job({ id }: { id: string }) {
  const [{ outcome, cursor }] = useParams();
  const profile = useOwner();
  const request = cronApi.job(id, { profile });
  const answer = useApi(request);
  const found = answer.data;
  return (
    <Page
      title={found?.name ?? id}
      lead={found?.job ? noteOn(found.job) : found?.removed ? m.cron.removedNote : null}
      parent={{ path: "/cron", title: m.cron.title }}
      requests={[request, runTableRequest({ job: id, profile, outcome, cursor })]}
      badges={
        found && (
          <>
            <ProfileTag profile={found.profile} />
            {found.job && <JobBadges job={found.job} />}
            {found.removed && <Badge>{m.cron.removed}</Badge>}
          </>
        )
      }
    >
      <Loaded answer={answer}>{(detail) => <History detail={detail} />}</Loaded>
    </Page>
  );
}

function History({ detail }: { detail: Detail }) {
  const { id, profile, job, scheduler } = detail;
  const [params] = useParams();
  const runs = useApi(cronApi.runs({ job: id, profile, limit: RUNS_IN_STRIP })).data?.items;
  const latest = runs?.find(({ outcome }) => outcome !== "missed" && outcome !== "running");
  const chosen = params.run ?? (latest ?? runs?.[0])?.id;
  return (
    <>
      {job && <ActionButtons offers={jobOffers(job)} name={job.name} />}
      {job?.can_fire && scheduler.state !== "running" && <SchedulerLine scheduler={scheduler} />}
      {job?.last_fire_error && (
        <p className="notice warning">{m.cron.neverBegan(job.last_fire_error)}</p>
      )}
      {runs && <Figures detail={detail} runs={runs} />}
      {runs?.length ? (
        <Panel note={<StripLegend runs={runs} />}>
          <div className="tall">
            <RunStrip runs={runs} chosen={chosen} />
          </div>
        </Panel>
      ) : null}
      <div className="columns with-side">
        <div className="stack">
          {chosen && <RunOutput job={id} profile={profile} id={chosen} />}
          <RunTable job={id} profile={profile} chosen={chosen} />
        </div>
        <Definition detail={detail} />
      </div>
    </>
  );
}

function Figures({ detail: { job }, runs }: { detail: Detail; runs: Run[] }) {
  const judged = runs.filter(({ outcome }) => !["missed", "running", "unknown"].includes(outcome));
  const good = judged.filter((run) => VERDICT_TONES[verdictOf(run)] === "good");
  const seconds = runs.flatMap((run) => run.duration_s ?? []);
  const missed = runs.reduce((sum, run) => sum + (run.missed_count ?? 0), 0);
  const last = runs.find(({ outcome }) => outcome !== "missed");
  return (
    <Stats>
      <Stat label={m.cron.succeeded} note={judged.length ? m.cron.ofTheLatest : undefined}>
        {judged.length ? m.cron.outOf(good.length, judged.length) : <Unknown text={m.none} />}
      </Stat>
      {missed > 0 && (
        <Stat label={m.cron.outcomes.missed}>
          <span className="trouble">
            {count(missed)}
            {runs.some((run) => run.missed_more) && "+"}
          </span>
        </Stat>
      )}
      <Stat label={m.cron.typicalDuration}>
        {seconds.length ? runTime(median(seconds)) : <Unknown />}
      </Stat>
      {job && !job.script_only && <MeanCost job={job} />}
      <Stat label={m.cron.lastRun}>
        <Ago time={last?.at ?? null} otherwise={job?.last_status ? m.unknown : m.never} />
      </Stat>
      {job && (
        <Stat label={m.cron.nextRun}>
          <NextRun job={job} />
        </Stat>
      )}
    </Stats>
  );
}

function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const at = (index: number) => sorted[Math.floor(index)] as number;
  return (at((sorted.length - 1) / 2) + at(sorted.length / 2)) / 2;
}

function Definition({ detail }: { detail: Detail }) {
  const { id, profile, job, prompt, script, deliver, created_at } = detail;
  const costs = useHref()("/costs", { cron_job: id, profile, by: "conversation", range: null });
  return (
    <Panel
      title={m.details}
      aside={
        !job?.script_only && (
          <Link className="link" href={costs}>
            {m.cron.spend}
          </Link>
        )
      }
    >
      <Facts
        facts={{
          [m.cron.schedule]: job && <Schedule job={job} />,
          [m.cron.scheduleZone]: job && detail.scheduler.timezone,
          [m.cron.deliversTo]: deliver,
          [m.cron.scriptFile]: script ? <code>{script}</code> : null,
          [m.cron.prompt]: prompt ? <span className="entries">{prompt}</span> : null,
          [m.cron.outputs]: job && count(job.output_files),
          [m.cron.created]: created_at && zonedMoment(created_at),
          [m.cron.id]: <code>{id}</code>,
        }}
      />
    </Panel>
  );
}
