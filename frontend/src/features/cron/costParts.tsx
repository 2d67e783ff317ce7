import { Link } from "wouter";
import type { Schemas } from "../../api/types";
import { useApi } from "../../api/useApi";
import { Stat, Unknown } from "../../components/figures";
import { atLeast, cost, count, isPartlyPriced } from "../../format";
import { useHref } from "../../url";
import { costsApi } from "../costs";
import type { CronJob } from "./api";
import { m } from "./messages";

export type JobCost = Schemas["JobCost"];

export const COSTS_REST_MS = 500;

export function JobFigure(props: { job?: JobCost; figure: "per_run_usd" | "projected_month_usd" }) {
  const { job, figure } = props;
  const href = useHref();
  if (!job) return <Unknown />;
  const usd = job[figure];
  const isIdle = figure === "projected_month_usd" && job.runs_per_month === 0;
  if (isIdle || (usd === 0 && !job.recent.total_tokens)) return <Unknown text={m.none} />;
  if (!job.recent.total_tokens) return <Unknown />;
  const note =
    figure === "per_run_usd"
      ? m.cron.perRunNote(job.runs ?? 0)
      : m.cron.perMonthNote(count(job.runs_per_month));
  const query = { cron_job: job.id, profile: job.profile, by: "conversation", range: null };
  return (
    <Link href={href("/costs", query)} title={note}>
      {job.recent.cost_usd ? atLeast(usd, isPartlyPriced(job.recent)) : cost(job.recent)}
    </Link>
  );
}

export function MeanCost({ job: { id, profile } }: { job: CronJob }) {
  const { data, error } = useApi(costsApi.byJob({ profile }), COSTS_REST_MS);
  const costs = data?.items;
  const own = costs?.find((each) => each.id === id);
  return (
    <Stat label={m.cron.costPerRun} note={own?.runs ? m.cron.perRunNote(own.runs) : undefined}>
      {costs || error ? <JobFigure job={own} figure="per_run_usd" /> : <Unknown text="…" />}
    </Stat>
  );
}
