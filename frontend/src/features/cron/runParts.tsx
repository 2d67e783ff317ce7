import { dotted } from "../../format";
import { useItemHref } from "../../url";
import "./runParts.css";
import { Link } from "wouter";
import { Badge } from "../../components/Badge";
import { cost, moment } from "../../format";
import { useParams } from "../../url";
import type { Run } from "./api";
import { m } from "./messages";
import { runTime, VERDICT_TONES, type Verdict, verdictOf, verdictText } from "./runVerdicts";

const LEAST_HEIGHT = 0.3;

export function JobLink({
  job,
}: {
  job: { id: string | null; profile: string; name: string | null };
}) {
  const href = useItemHref("cron");
  if (!job.id) return <span className="name">{job.name}</span>;
  return (
    <Link className="name" href={href(job)}>
      {job.name ?? job.id}
    </Link>
  );
}

export function useRunHref(): (run: Run) => string {
  const href = useItemHref("cron");
  const [{ outcome, cursor }] = useParams();
  return ({ job_id, profile, id }) => href({ id: job_id, profile }, { run: id, outcome, cursor });
}

export function RunBadge({ run }: { run: Run }) {
  return <Badge tone={VERDICT_TONES[verdictOf(run)]}>{verdictText(run)}</Badge>;
}

/** `runs` come newest first, and are drawn oldest first. */
export function RunStrip({ runs, chosen }: { runs: Run[]; chosen?: string }) {
  const href = useRunHref();
  const longest = Math.max(...runs.map((run) => run.duration_s ?? 0));
  if (!runs.length) return null;
  return (
    <span className="strip">
      {[...runs].reverse().map((run) => {
        const share = run.missed_count ? 1 : (run.duration_s ?? 0) / (longest || 1);
        const height = LEAST_HEIGHT + (1 - LEAST_HEIGHT) * share;
        return (
          <Link
            key={run.id}
            href={href(run)}
            title={describe(run)}
            aria-label={describe(run)}
            aria-current={run.id === chosen}
          >
            <i
              className={`run-mark ${verdictOf(run)}${isUntimed(run) ? " untimed" : ""}`}
              style={isUntimed(run) ? undefined : { height: `${height * 100}%` }}
            />
          </Link>
        );
      })}
    </span>
  );
}

function isUntimed(run: Run): boolean {
  return run.duration_s === null && !run.missed_count;
}

function describe(run: Run): string {
  const took = run.duration_s !== null && runTime(run.duration_s);
  return dotted([verdictText(run), moment(run.at), took, run.total_tokens && cost(run)]);
}

/** Names the colours that `runs` use. It belongs in a panel's footer. */
export function StripLegend({ runs }: { runs: Run[] }) {
  const used = new Set(runs.map(verdictOf));
  return (
    <>
      <span className="line apart">
        {(Object.keys(VERDICT_TONES) as Verdict[])
          .filter((verdict) => used.has(verdict))
          .map((verdict) => (
            <span key={verdict} className="line">
              <i className={`run-mark ${verdict}`} />
              {m.cron.outcomes[verdict]}
            </span>
          ))}
      </span>
      <span>
        {m.cron.stripNote} {runs.some(isUntimed) && m.cron.untimedNote}
      </span>
    </>
  );
}
