import type { Refresh } from "../../api/client";
import { route } from "../../api/route";
import type { Schemas } from "../../api/types";

export type Action = Schemas["Activity"];

/** The API refuses to export more rows than this, or to look for a longer text. */
export const MOST_EXPORTED = 50_000;
export const MAX_QUERY_CHARS = 500;

// A call stops running when its process dies, which writes nothing to the home.
const refresh: Refresh = { topic: "activity", everyMs: 15_000 };

export const activityApi = {
  list: route(refresh, "/api/activity"),
  one: route(refresh, "/api/activity/{activity_id}"),
  export: route(refresh, "/api/activity/export"),
};
