import type { Refresh } from "../../api/client";
import { route } from "../../api/route";

// Whether a session is running also changes with the clock.
const refresh: Refresh = { topic: "sessions", everyMs: 15_000 };

export const sessionsApi = {
  list: route(refresh, "/api/sessions"),
};
