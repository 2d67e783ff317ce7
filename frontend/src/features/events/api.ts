import type { Refresh } from "../../api/client";
import { route } from "../../api/route";
import type { Schemas } from "../../api/types";

export type TimelineEvent = Schemas["Event"];
export type EventKind = TimelineEvent["kind"];

const refresh: Refresh = { topic: "events" };

export const eventsApi = {
  // Changes to memory and skills come from their own history, which has its own topics.
  list: route({ ...refresh, otherTopics: ["memory", "skills"] }, "/api/events"),
  stored: route(refresh, "/api/events"),
  account: route(refresh, "/api/events/account"),
};
