import { expect, test } from "vitest";
import type { CronJob } from "./api";
import { conditionsOf } from "./jobConditions";

test.each<[Partial<CronJob>, string[]]>([
  [{}, ["ok"]],
  [{ last_status: null }, ["waiting"]],
  [{ last_status: "blocked_config", overdue: true }, ["failed", "overdue"]],
  [{ delivery_failed: true }, ["undelivered"]],
  [{ can_fire: false }, ["neverFires"]],
  [{ can_fire: false, cannot_fire_reason: "runs_used_up", last_status: null }, ["neverFires"]],
  [{ can_fire: false, enabled: false, last_status: "error" }, ["paused"]],
  [{ can_fire: false, enabled: false, state: "completed" }, ["completed"]],
])("a job with %j is %j", (fields, conditions) => {
  const job = { state: "scheduled", enabled: true, can_fire: true, last_status: "ok", ...fields };
  expect(conditionsOf(job as CronJob)).toEqual(conditions);
});
