import type { Refresh } from "../../api/client";
import { route } from "../../api/route";
import type { Schemas } from "../../api/types";

export type Turn = Schemas["Turn"];
export type Step = Schemas["Step"];

/** A turn in one of these states has not ended. */
export const LIVE_STATES: Turn["state"][] = ["running", "waiting_for_user", "stalled"];

// A turn also stalls, or loses its process, with no write to the home.
const refresh: Refresh = { topic: "turns", everyMs: 15_000 };

export const turnsApi = {
  list: route(refresh, "/api/turns"),
  one: route(refresh, "/api/turns/{turn_id}"),
};
