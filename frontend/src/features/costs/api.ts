import type { Refresh } from "../../api/client";
import { route, wholeListRoute } from "../../api/route";

// The burn rate and the budgets also change with the clock.
const refresh: Refresh = { topic: "costs", everyMs: 60_000 };
const withMachines: Refresh = { ...refresh, otherTopics: ["machines"] };

export const costsApi = {
  list: wholeListRoute(refresh, "/api/costs"),
  latency: route(refresh, "/api/costs/latency"),
  budgets: route(withMachines, "/api/costs/budgets"),
  byJob: wholeListRoute(refresh, "/api/costs/cron"),
};
