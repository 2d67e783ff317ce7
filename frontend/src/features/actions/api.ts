import { fetchJson, queryString } from "../../api/client";
import { route } from "../../api/route";
import type { Schemas } from "../../api/types";

export type Action = Schemas["Action"];
export type Offer = Schemas["ActionOffer"];

// Its end is an event, but what Hermes prints meanwhile is not announced.
export const actionRequest = route({ topic: "events", everyMs: 2000 }, "/api/actions/{action_id}");

export function act({ verb, profile, job_id }: Offer): Promise<Action> {
  const target = job_id === null ? "gateway" : `cron/${encodeURIComponent(job_id)}`;
  return fetchJson(`api/${target}/${verb}${queryString({ profile })}`, "POST");
}

export function jobOffers({ id, profile, enabled, state }: Schemas["CronJob"]): Offer[] {
  if (id === null || (state === "completed" && !enabled)) return [];
  const verbs: Offer["verb"][] = enabled && state !== "paused" ? ["run", "pause"] : ["resume"];
  return verbs.map((verb) => ({ verb, profile, job_id: id }));
}

export function gatewayOffers({ state, profile, served_by }: Schemas["Gateway"]): Offer[] {
  if (state === "absent") return [];
  return [{ verb: "restart", profile: served_by ?? profile, job_id: null }];
}
