import { expect, test } from "vitest";
import type { Finding } from "../../api/types";
import { groupFindings } from "./groupFindings";

const failing = (id: string, profile = "default") =>
  ({ id, profile, kind: "cron_failing", severity: "warning" }) as Finding;
const ids = (findings: Finding[]) =>
  groupFindings(findings).map((group) => group.map(({ id }) => id).join(""));

test("three alike share a row, and two do not", () => {
  expect(ids([failing("a"), failing("b")])).toEqual(["a", "b"]);
  expect(ids([failing("a"), failing("b"), failing("c")])).toEqual(["abc"]);
});

test("another profile's stay apart", () => {
  expect(ids([failing("a"), failing("b"), failing("c", "work")])).toEqual(["a", "b", "c"]);
});
