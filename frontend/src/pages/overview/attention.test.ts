import { expect, test } from "vitest";
import type { Problem, Schemas } from "../../api/types";
import { cronConcerns, sourceConcerns } from "./attention";

function cron(state: string, ...late: boolean[]) {
  const job = { name: "digest", profile: "work", enabled: true, can_fire: true, last_status: "ok" };
  const items = late.map((overdue) => ({ ...job, overdue }));
  return cronConcerns({ items, schedulers: [{ profile: "work", state }] } as Schemas["CronPage"]);
}

test("a stopped scheduler is one concern, however many jobs it makes late", () => {
  expect(cron("stopped", true, true)).toMatchObject([
    { severity: "critical", command: "hermes -p work gateway status" },
  ]);
});

test("with no jobs, or no evidence, there is no alarm", () => {
  expect([...cron("stopped"), ...cron("unknown", false)]).toEqual([]);
});

test("a late job under a running scheduler is its own concern", () => {
  expect(cron("running", true, false)).toMatchObject([{ text: "The job “digest” is overdue." }]);
});

test("a source that several topics report is listed once, and a missing one not at all", () => {
  const corrupt = { source: "state.db", message: "Is corrupt.", kind: "corrupt" };
  const missing = { source: "profiles/new/state.db", message: "Does not exist.", kind: "missing" };
  expect(sourceConcerns([corrupt, corrupt, missing] as Problem[])).toHaveLength(1);
});
