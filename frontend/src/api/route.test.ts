import { expect, test } from "vitest";
import { route, wholeListRoute } from "./route";

test("ids fill the path in order, and can hold anything", () => {
  const run = route({ topic: "cron" }, "/api/cron/{job_id}/runs/{run_id}");
  expect(run("a/{b}", "$&?", { profile: null }).url).toBe("api/cron/a%2F%7Bb%7D/runs/%24%26%3F");
});

test("a whole list has the largest limit, unless the query has its own", () => {
  const jobs = wholeListRoute({ topic: "cron" }, "/api/cron");
  expect(jobs({ profile: "work" }).url).toBe("api/cron?profile=work&limit=5000");
  expect(jobs({ limit: 1 }).url).toBe("api/cron?limit=1");
});
