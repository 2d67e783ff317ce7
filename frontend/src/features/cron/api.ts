import type { Refresh } from "../../api/client";
import { route, wholeListRoute } from "../../api/route";
import type { Schemas } from "../../api/types";

export type CronJob = Schemas["CronJob"];
export type Run = Schemas["CronRun"];

// A job becomes overdue with the clock alone.
const refresh: Refresh = { topic: "cron", everyMs: 15_000 };

export const cronApi = {
  jobs: wholeListRoute(refresh, "/api/cron"),
  job: route(refresh, "/api/cron/{job_id}/details"),
  runs: wholeListRoute(refresh, "/api/cron/runs"),
  run: route(refresh, "/api/cron/{job_id}/runs/{run_id}"),
};
