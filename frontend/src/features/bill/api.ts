import type { Refresh } from "../../api/client";
import { route } from "../../api/route";

// The periods end now, so they also move with the clock.
const refresh: Refresh = { topic: "costs", everyMs: 60_000 };

export const billApi = {
  change: route(refresh, "/api/costs/change"),
  savings: route(refresh, "/api/costs/savings"),
};
