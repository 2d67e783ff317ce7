import type { Refresh } from "../../api/client";
import { route } from "../../api/route";
import type { Schemas } from "../../api/types";

export type Action = Schemas["Activity"];

const refresh: Refresh = { topic: "activity" };

export const activityApi = {
  list: route(refresh, "/api/activity"),
  one: route(refresh, "/api/activity/{activity_id}"),
  export: route(refresh, "/api/activity/export"),
};
