import { expect, test } from "vitest";
import type { Step, Turn } from "./api";
import { layOut, ticks } from "./layout";
import { aged } from "./timeParts";

const at = (seconds: number) => new Date(seconds * 1000).toISOString();

function step(kind: Step["kind"], startS: number | null, seconds: number | null, rest = {}): Step {
  const started_at = startS === null ? null : at(startS);
  const common = { name: null, status: "ok", conversation_id: null, steps: [] };
  return { ...common, kind, started_at, duration_s: seconds, ...rest } as Step;
}

test("a subagent's steps follow it, and can outlast the turn", () => {
  const inner = step("subagent", 13, 1, { conversation_id: "b", steps: [step("model", 13, 1)] });
  const own = { conversation_id: "a", steps: [step("model", 12, 1), inner] };
  const { bars, spanS } = layOut([step("subagent", 12, 30, own), step("model", 15, 2)], at(10), 7);
  expect(bars.map(({ depth, subagentId, startS }) => [depth, subagentId, startS])).toEqual([
    [0, null, 2],
    [1, "a", 2],
    [1, "a", 3],
    [2, "b", 3],
    [0, null, 5],
  ]);
  expect([new Set(bars.map(({ key }) => key)).size, spanS]).toEqual([5, 32]);
});

test("a step has no place on the axis unless both its start and the turn's are known", () => {
  expect(layOut([step("tool", null, null)], at(0), null).bars[0]?.startS).toBeNull();
  expect(layOut([step("tool", 5, 1)], null, null)).toMatchObject({ bars: [{ startS: null }] });
});

test("a pending approval holds up its tool", () => {
  const running = { status: "running" };
  const { bars } = layOut([step("tool", 0, 9, running), step("approval", 0, 9, running)], at(0), 9);
  expect(bars).toMatchObject([
    { depth: 0, isHeldUp: true },
    { depth: 1, isHeldUp: false },
  ]);
});

test.each([
  [0, []],
  [48, [0, 15, 30]],
  [86_400, [0, 21_600, 43_200, 64_800]],
])("an axis of %d seconds has a few round ticks", (spanS, expected) => {
  expect(ticks(spanS)).toEqual(expected);
});

test("only what is under way ages, and an unknown time stays unknown", () => {
  const question = step("tool", 2, 3, { name: "clarify", status: "running" });
  const steps = [step("model", 0, 2), question];
  const times = { duration_s: null, model_s: 2, tool_s: 0, waiting_s: 3 };
  const later = aged({ ...(times as Turn), waiting_on: question, steps }, 10);
  expect(later).toMatchObject({ ...times, waiting_s: 13, waiting_on: { duration_s: 13 } });
  expect(later.steps.map(({ duration_s }) => duration_s)).toEqual([2, 13]);
});
